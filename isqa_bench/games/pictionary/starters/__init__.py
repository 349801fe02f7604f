"""What `new-plugin` writes for each of Pictionary's seats."""

from pathlib import Path

from isqa_bench.scaffold.starter import Starter

_HERE, _RUN = Path(__file__).parent, "run --suite pictionary --limit 10"

STARTERS = {
    "drawer": Starter(_HERE / "drawer.txt", 'params={"rays": 8},', f"{_RUN} --drawer $name,icons"),
    "guesser": Starter(
        _HERE / "guesser.txt",
        'params={"tries": 10},\n            provides=("knows-list",),',
        f"{_RUN} --guesser $name,random",
    ),
    "decider": Starter(
        _HERE / "decider.txt", 'params={"quiet": 1.5},', f"{_RUN} --decider $name,fixed"
    ),
}
