"""The examples that `new-plugin` writes for Pictionary's seats."""

from pathlib import Path

from isqa_bench.scaffold.starter import Starter

_HERE = Path(__file__).parent
_RUN = "run --suite pictionary --limit 10"

STARTERS = {
    "drawer": Starter(_HERE / "drawer.txt", 'params={"rays": 8},', f"{_RUN} --drawer $name,icons"),
    "guesser": Starter(
        _HERE / "guesser.txt",
        'params={"max_guesses": 10},\n            provides=("knows-list",),',
        f"{_RUN} --guesser $name,random",
    ),
    "decider": Starter(
        _HERE / "decider.txt", 'params={"pause": 1.5},', f"{_RUN} --decider $name,fixed"
    ),
}
