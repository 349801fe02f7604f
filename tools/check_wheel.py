"""Build the wheel from the sdist, and use it outside the checkout as a new user would.

It plays the headline, `details`, a group and the referential game, follows the tutorial, installs
and tests the examples, and adds a game. The wheel goes into a new environment that borrows this
one's libraries, which need no second download.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

_CHECKOUT = Path(__file__).parents[1]
_MAX_BYTES = 60_000_000
_HEADLINE = "isqa-bench run --sender prageo --feedback gradcam --json"
_WHERE = (
    "import isqa_bench as a, isqa_bench_plugins as b, isqa_bench_registry as c; "
    "print(a.__file__, b.__file__, c.__file__, sep=chr(10))"
)


class User:
    """A shell in a scratch folder, with an environment of its own."""

    def __init__(self, home: Path) -> None:
        self.home, self._environment = home, home / ".venv"
        venv.create(self._environment, with_pip=True)
        [site] = self._environment.glob("lib/*/site-packages")
        (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def run(self, commands: str) -> str:
        print(commands, flush=True)
        path = f"{self._environment / 'bin'}{os.pathsep}{os.environ['PATH']}"
        variables = {**os.environ, "PATH": path, "PIP_QUIET": "1"}
        return subprocess.check_output(
            ["bash", "-ec", commands], cwd=self.home, env=variables, text=True
        )


def install_wheel(user: User) -> None:
    subprocess.check_output([sys.executable, "-m", "build", "--outdir", user.home, _CHECKOUT])
    [wheel] = user.home.glob("*.whl")
    print(f"{wheel.name}: {wheel.stat().st_size:,} bytes")
    if wheel.stat().st_size > _MAX_BYTES:
        sys.exit(f"The wheel is over {_MAX_BYTES:,} bytes.")
    user.run(f"pip install --no-deps --ignore-installed {wheel.name}")
    for file in user.run(f"python -c '{_WHERE}'").splitlines():
        if not Path(file).is_relative_to(user.home):
            sys.exit(f"{file} was imported in place of the wheel's copy.")


def play_headline(user: User) -> None:
    rows = json.loads(user.run(f"{_HEADLINE} --out headline"))["results"]
    accuracy = {row["budget"]: row["metrics"]["accuracy"]["value"] for row in rows}
    print(f"Accuracy by budget: {accuracy}")
    if len(accuracy) != 3 or accuracy[0.1] < 80:
        sys.exit("The headline should play three budgets, and reach 80% at 0.1.")


def play_details_and_a_group(user: User) -> None:
    for suite in ("details", "group"):
        print(output := user.run(f"isqa-bench run --suite {suite} --budget 0.02 --out {suite}"))
        if not re.search(r"^ *edges .* significantly higher$", output, re.MULTILINE):
            sys.exit(f"On {suite}, the default feedback should beat one round.")


def play_referential(user: User) -> None:
    [row] = json.loads(user.run("isqa-bench run --suite referential --json --out picks"))["results"]
    print(f"Success: {(success := row['metrics']['success']['value'])}")
    if success < 90:
        sys.exit("The referential game's default pair should pick right in 90% of its episodes.")


def follow_tutorial(user: User) -> None:
    shutil.copytree(_CHECKOUT / "leaderboards", user.home / "leaderboards")
    tutorial = (_CHECKOUT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    _installing, *blocks = re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL)
    for block in blocks:
        print(user.run(block))
    board = (user.home / "leaderboards" / "scenes-v1" / "details.md").read_text(encoding="utf-8")
    if not re.search(r"\| vivid \|.*self-reported", board):
        sys.exit("The tutorial should end with a self-reported row for vivid on the board.")


def try_examples(user: User) -> None:
    shutil.copytree(_CHECKOUT / "examples", user.home / "examples")
    user.run("pip install ./examples")
    user.run("python -m pytest -q -rP examples/tests >&2")


def add_a_game(user: User) -> None:
    manual = (_CHECKOUT / "docs" / "how-to" / "add-a-game.md").read_text(encoding="utf-8")
    for block in re.findall(r"```sh\n([^`]*dots[^`]*)```", manual):
        print(user.run(block))
    board = (user.home / "leaderboards" / "dots-v1" / "details.md").read_text(encoding="utf-8")
    if not re.search(r"\| 1 \| dots \|.*\| replayed \|", board):
        sys.exit("The new game's agent should lead its board, replayed.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        newcomer = User(Path(folder).resolve())
        for step in (
            install_wheel,
            play_headline,
            play_details_and_a_group,
            play_referential,
            follow_tutorial,
            try_examples,
            add_a_game,
        ):
            step(newcomer)
