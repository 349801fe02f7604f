"""The manual covers the public interface, its links lead somewhere, and its examples run."""

import inspect
import re

import pytest

import isqa_bench.pictionary
from isqa_bench import kit, people, testing
from manual import PAGES, ROOT

MANUAL = "\n".join(PAGES.values())


def missing(names, text=MANUAL):
    return [each for each in names if not re.search(rf"[`. \[]{re.escape(each)}(?![\w-])", text)]


def test_every_public_name_is_in_the_manual():
    assert not missing([*isqa_bench.__all__, *kit.__all__, *testing.__all__, *people.__all__])
    assert not missing(isqa_bench.pictionary.__all__, PAGES["docs/concepts/pictionary.md"])
    keywords = [*inspect.signature(isqa_bench.run).parameters]
    keywords += [*inspect.signature(testing.check).parameters][1:]
    keywords = [each for each in keywords if each not in ("seats_and_flags", "more")]
    for function in (isqa_bench.train, isqa_bench.report, isqa_bench.build):
        named = inspect.signature(function).parameters.values()
        keywords += [each.name for each in named if each.kind is each.KEYWORD_ONLY]
    assert not missing(keywords, PAGES["docs/how-to/python.md"])


def test_every_command_and_flag_is_in_the_manual(cli, capsys):
    def help_of(command):
        with pytest.raises(SystemExit):
            cli(f"{command} --help")
        return capsys.readouterr().out

    commands = re.findall(r"^    ([a-z-]+)\b", help_of(""), re.MULTILINE)
    assert "new-plugin" in commands
    assert not missing([f"isqa-bench {each}" for each in commands], PAGES["docs/how-to/run.md"])
    assert not missing(re.findall(r"--[a-z][a-z-]*[a-z]", " ".join(map(help_of, commands))))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", PAGES[page], flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
