"""Each page's examples are followed in order, in one folder, with few games and training steps."""

import json
import re
import runpy
import shutil
import sys
import tomllib
import warnings
from pathlib import Path

import pytest
from PIL import Image

import isqa_bench
from helpers import skip_if_unavailable
from isqa_bench import envs
from isqa_bench.api import training
from isqa_bench.cli.main import build_parser
from manual import PAGES, ROOT, commands, examples
from studies import Crowd, Visitor

EXAMPLES = {page: own for page in PAGES if (own := [*examples(page)])}
del EXAMPLES["docs/tutorial.md"]  # tools/check_wheel.py follows it, at its full size
FILES = {each.file: each.code for own in EXAMPLES.values() for each in own if each.file}

# .ci/run gives the README's test command and the benchmarks', and tools/check_wheel.py the others.
IN_CI = r"python3 -m venv|pytest|\bdots\b"
# From the first of these in a block, its commands are only parsed.
OUTSIDE = {
    "data": r"(--data|--reference) |photo\.jpg|SIMPLIFIED|BOARD|MODEL\.pth",
    "a cluster or GPUs": r"^(dask|hostname|torchrun)|--scheduler",
}
SHORT_TRAINING = {"steps": 1, "batch_size": 2, "batches": 2, "dev_batches": 1}
SHORT_TRAINING |= {"sketches": 16, "dev_scenes": 2, "dev_games": 2}
SMALL_ENV = {"num_envs": 2, "limit": 8}


class Reader:
    def __init__(self, cli, play, endpoint):
        self.cli, self.play, self.endpoint = cli, play, endpoint
        self.names = {"__name__": "__main__"}

    def sh(self, script):
        if re.search(IN_CI, script):
            return
        outside = False
        for words in commands(script):
            text = " ".join(words).replace("--data NOUNS", "")
            outside = outside or any(re.search(each, text) for each in OUTSIDE.values())
            if outside:
                parse(words)
            elif words[:2] == ["pip", "install"]:
                extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
                assert words[2] in (f".[{each}]" for each in extras["optional-dependencies"])
            elif words[0] == "python":
                self._script(*words[1:])
            elif words[-1] == "--help":
                ask_for_help(words)
            else:
                assert words[0] == "isqa-bench"
                getattr(self, f"_{words[1]}", self._give)(*words[1:])

    def python(self, code):
        code = code.replace("http://127.0.0.1:8000", self.endpoint.origin)
        if names := re.findall(r'register_module\("(.*)"\)', code):
            Path("example.py").write_text(code, encoding="utf-8")
            self._give("check", "--plugin", "example.py", *names)
            return
        before = set(self.names)
        with skip_if_unavailable():
            exec(code, self.names)
        for name in self.names.keys() - before:
            if name.startswith(("test_", "isqa_bench_")):
                self.names[name]()

    def toml(self, code):
        assert tomllib.loads(code)["project"]["entry-points"]["isqa_bench"]

    def json(self, code):
        """The sample of `run --json`."""
        command = "run --json --sender prageo --feedback gradcam --budget 0.1 --metric cost"
        sample, real = json.loads(code), json.loads(self._run(*command.split()).out)
        [row], [own] = sample["results"], real["results"]
        assert sample.keys() == real.keys() and row.keys() == own.keys()
        assert row["metrics"]["accuracy"].keys() <= own["metrics"]["accuracy"].keys()

    def _give(self, *words):
        outcome = self.cli("", *words)
        if outcome.code == 1 and "cannot download" in outcome.err:
            pytest.skip(outcome.error)
        assert outcome.code == 0, f"isqa-bench {' '.join(words)}\n{outcome.out}{outcome.err}"
        return outcome

    def _run(self, *words):
        """Of four budgets or more it plays the last, and the model behind an API is a mock."""
        words = [re.sub(r"^([\d.]+,){3,}", "", each) for each in words]
        words = [each.replace("http://127.0.0.1:8000", self.endpoint.origin) for each in words]
        return self._give(*words, "--limit", "4" if "referential" in words else "1")

    _transfer = _run

    def _reproduce(self, *words):
        self._run(*words, "--budget", "0.03")

    def _script(self, path):
        """The RL example collects one rollout, and leaves its class for `--plugin` to register."""
        Path(path).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / path, path)
        gym, feedbacks = envs.gym, isqa_bench.FEEDBACKS
        with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "You have specified a mini-batch size")
            patch.setattr(sys, "argv", [path, "--episodes", "1"])
            patch.setattr(envs, "gym", lambda seat, **given: gym(seat, **given | SMALL_ENV))
            patch.setattr(feedbacks, "_components", dict(feedbacks._components))
            runpy.run_path(path, run_name="__main__")

    def _export(self, *words):
        self._run(*words)
        for image in Path("work/images").iterdir():
            sketch = Image.open(image).convert("L").point(lambda grey: 255 * (grey > 80))
            sketch.save(Path("work/sketches") / image.name)

    def _submit(self, *words):
        """So few games do not fit the project's boards."""
        self._give(*words, "--board", "leaderboards/few")

    def _play(self, _, *words):
        with self.play(" ".join(words)) as served:
            if "crowd.yaml" in words:
                Crowd(served, "PROLIFIC_PID").seat("me").move(ratings=[0, 0.5, 1])
                return
            if words:
                person = Visitor(re.search(r"http\S+", served.first)[0])
            else:
                [person] = served.lobby.join("receive")
            person.move(round=1, answer="yes")


def parse(words):
    own = [place for place, each in enumerate(words) if each in ("isqa-bench", "isqa_bench")]
    if own:
        build_parser().parse_args(words[own[0] + 1 :])


def ask_for_help(words):
    with pytest.raises(SystemExit) as stop:
        parse([word for word in words if word != "COMMAND"])
    assert stop.value.code == 0


@pytest.fixture
def reader(cli, play, notebook, endpoint, monkeypatch):
    """In a folder with the files that the manual says to save, or supposes."""
    for name, code in FILES.items():
        Path(name).write_text(code, encoding="utf-8")
    shutil.copytree(ROOT / "tests/data/formats/1/studies/receive", "studies/receive")
    doodler = ROOT / "plugins/isqa_bench_plugins/pictionary/drawers/doodler/weights/doodler.json"
    Path("NOUNS").write_text("\n".join(json.loads(doodler.read_bytes())["params"]["words"]))
    config, run = training.recipe_config, isqa_bench.run

    def shortened(*given):
        return {key: SHORT_TRAINING.get(key, each) for key, each in config(*given).items()}

    monkeypatch.setattr(training, "recipe_config", shortened)
    monkeypatch.setattr(isqa_bench, "run", lambda **given: run(**{"limit": 1} | given))
    return Reader(cli, play, endpoint)


@pytest.mark.slow
@pytest.mark.parametrize("page", EXAMPLES)
def test_a_page_can_be_followed(reader, page, install):
    if page.startswith("examples/"):
        install(ROOT / "examples", "isqa_examples")
    if page == "docs/how-to/leaderboards.md":
        shutil.copytree(ROOT / "leaderboards/scenes-v1", "leaderboards/scenes-v1")
    for each in EXAMPLES[page]:
        if not each.file and each.language != "text":
            getattr(reader, each.language)(each.code)


def test_each_file_to_save_has_a_command_that_uses_it():
    every = [each for own in EXAMPLES.values() for each in own]
    scripts = " ".join(each.code for each in every if each.language == "sh").split()
    assert sorted(FILES) == sorted(each.file for each in every if each.file)
    assert FILES.keys() <= set(scripts)
