"""Build the wheel from the sdist, and play the headline from it outside the checkout.

The wheel goes into a scratch folder that stands before this environment's own copy of the package,
so its dependencies need no second download.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_CHECKOUT = Path(__file__).parents[1]
_MAX_BYTES = 40_000_000
_HEADLINE = "run --sender prageo --feedback gradcam --json"
_WHERE = (
    "import isqa_bench as a, isqa_bench_plugins as b, isqa_bench_registry as c; "
    "print(a.__file__, b.__file__, c.__file__, sep='\\n')"
)


def check(scratch: Path) -> None:
    def python(*arguments: object) -> str:
        environment = {**os.environ, "PYTHONPATH": str(scratch / "site")}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(command, cwd=scratch, env=environment, text=True)

    python("-m", "build", "--outdir", scratch, _CHECKOUT)
    [wheel] = scratch.glob("*.whl")
    if wheel.stat().st_size > _MAX_BYTES:
        sys.exit(f"{wheel.name} is {wheel.stat().st_size:,} bytes, over {_MAX_BYTES:,}.")
    python("-m", "pip", "install", "--no-deps", "--target", scratch / "site", wheel)
    for file in python("-c", _WHERE).splitlines():
        if not Path(file).is_relative_to(scratch):
            sys.exit(f"{file} was imported in place of the wheel's copy.")
    rows = json.loads(python("-m", "isqa_bench", *_HEADLINE.split()))["results"]
    accuracy = {row["budget"]: row["metrics"]["accuracy"]["value"] for row in rows}
    print(f"{wheel.name}: {wheel.stat().st_size:,} bytes; accuracy by budget {accuracy}")
    if len(accuracy) != 3 or accuracy[0.1] < 80:
        sys.exit("The headline should play three budgets, and reach 80% at 0.1.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        check(Path(folder).resolve())
