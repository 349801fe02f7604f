"""The command on every method page of the project's boards runs, on one episode."""

import html
import re
import shlex
from pathlib import Path

import pytest

OURS = Path(__file__).parents[2] / "leaderboards"


def command_on(page):
    markup = re.search(r'<div id="command">(.*?)</div>', page.read_text(encoding="utf-8"), re.S)
    return html.unescape(re.sub(r"<[^>]*>", "", markup[1])).strip()


def distinct_commands(board):
    return sorted({command_on(page) for page in board.glob("methods/*.html")})


BOARDS = sorted(file.parent for file in OURS.glob("*/board.json"))


@pytest.mark.parametrize("board", BOARDS, ids=lambda board: board.name)
def test_a_page_explains_each_placeholder_in_its_command(board):
    pages = sorted(board.glob("methods/*.html"))
    assert pages
    for page in pages:
        command, text = command_on(page), page.read_text(encoding="utf-8")
        assert "sha256:" not in command, page
        assert command.count("PATH") == text.count("replace PATH with"), page


@pytest.mark.slow
@pytest.mark.parametrize("board", BOARDS, ids=lambda board: board.name)
def test_every_method_pages_command_runs(cli, board, request):
    commands = distinct_commands(board)
    assert commands
    for command in commands:
        program, *words = shlex.split(command)
        assert (program, words[0]) == ("isqa-bench", "run")
        words[words.index("--limit") + 1] = "1"
        if "PATH" in words:
            words[words.index("PATH")] = request.getfixturevalue("real_photos") / "test"
        if "drawer.folder=PATH" in words:
            folder = request.getfixturevalue("quickdraw") / "simplified"
            words[words.index("drawer.folder=PATH")] = f"drawer.folder={folder}"
        if "ppo-0" in words:  # as the board's notes say
            for file in ("ppo_feedback.py", "models/ppo-0.json"):
                words += ["--plugin", OURS.parent / "examples" / file]
        outcome = cli("", *words)
        if outcome.code == 1 and "cannot download" in outcome.err:
            pytest.skip(outcome.error)
        assert outcome.code == 0, f"{command}\n{outcome.err}"
