import json
import os
import re
import shutil
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import EntryPoint
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub.constants
import numpy as np
import pytest
import torch
import uvicorn
from hypothesis import settings
from PIL import Image
from playwright.sync_api import sync_playwright
from safetensors.torch import save_file

from isqa_bench.cli.main import main
from isqa_bench_registry import discovery
from isqa_bench_registry.registries import REGISTRIES
from pictionary_games import AGENTS
from servers import ChatServer, HubServer
from studies import Visitor

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"

# Players with no network, whose games are exact and quick.
TOYS = """
import torch
from isqa_bench import FEEDBACKS, RECEIVERS, Reading, Request

@RECEIVERS.register_module("parity")
class Parity:
    def read(self, view):
        inked = (view.canvas < 1).flatten(1).sum(1)
        return Reading(answers=["yes" if count % 2 else "no" for count in inked.tolist()])

@FEEDBACKS.register_module("corner")
class Corner:
    def __init__(self, side=40):
        self.side = side

    def request(self, view):
        games = len(view.canvas)
        xyxy = torch.tensor([0, 0, self.side, self.side]).expand(games, 1, 4)
        return Request(xyxy=xyxy, weight=torch.ones(games, 1))
"""


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def results(self):
        assert self.code == 0, self.err
        return json.loads(self.out)["results"]

    @property
    def error(self):
        [line] = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert "Traceback" not in self.err
        return line


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@contextmanager
def forgetting_plugins():
    discovery.discover()
    with pytest.MonkeyPatch.context() as patch:
        for registry in REGISTRIES.values():
            patch.setattr(registry, "_components", dict(registry._components))
        patch.setattr(discovery._found, "files", set(discovery._found.files))
        patch.setattr(sys, "path", list(sys.path))
        plugins = discovery._manager.get_plugins()
        try:
            yield
        finally:
            for plugin in discovery._manager.get_plugins() - plugins:
                discovery._manager.unregister(plugin)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in a scratch folder, and then forgets its plugins, as a process would."""
    monkeypatch.chdir(tmp_path)

    def run(command, *more):
        with forgetting_plugins():
            code = main([*command.split(), *map(str, more)])
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """A scratch folder, in a process that keeps its plugins until the test ends."""
    monkeypatch.chdir(tmp_path)
    with forgetting_plugins():
        yield


@pytest.fixture
def install(notebook, monkeypatch):
    """Makes a module on a path an installed plugin, as its entry point would."""
    before = set(sys.modules)

    def add(path, module):
        point = EntryPoint(module, module, "isqa_bench")
        monkeypatch.setattr(discovery, "entry_points", lambda group: [point])
        monkeypatch.setattr(discovery, "_found", discovery._Found())
        sys.path.append(str(path))
        installed.append(module)
        return discovery.discover()

    installed = []
    yield add
    for name in set(sys.modules) - before:
        if name.partition(".")[0] in installed:
            del sys.modules[name]


@pytest.fixture(scope="session")
def clip_file(tmp_path_factory):
    """CLIP's architecture with random weights, which tests the code and judges nothing."""
    import open_clip

    model = open_clip.create_model("ViT-B-32-quickgelu").half()
    file = tmp_path_factory.mktemp("clip") / "clip.safetensors"
    save_file(model.state_dict(), file)
    yield file, model.float().eval()
    file.unlink()


@pytest.fixture(scope="session")
def generator_file(tmp_path_factory):
    """Random weights under the keys and shapes of the published line-drawing generator."""
    shapes = {
        "model0.1": (64, 3, 7, 7),
        "model1.0": (128, 64, 3, 3),
        "model1.3": (256, 128, 3, 3),
        **{f"model2.{n}.conv_block.{m}": (256, 256, 3, 3) for n in range(3) for m in (1, 5)},
        "model3.0": (256, 128, 3, 3),
        "model3.3": (128, 64, 3, 3),
        "model4.1": (1, 64, 7, 7),
    }
    rng, tensors = torch.Generator().manual_seed(0), {}
    for key, shape in shapes.items():
        tensors[f"{key}.weight"] = 0.02 * torch.randn(shape, generator=rng)
        tensors[f"{key}.bias"] = 0.02 * torch.randn(shape[key.startswith("model3")], generator=rng)
    torch.save(tensors, file := tmp_path_factory.mktemp("generator") / "sk_model.pth")
    return file


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", ChatServer.KEY)
    with ChatServer() as server:
        yield server


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The folder models/ as lab/models, the one repository on the hub, with an empty cache."""
    with HubServer(tmp_path / "models") as server:
        constants = {
            "ENDPOINT": server.origin,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.origin
            + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": False,
        }
        for name, value in constants.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        yield server


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    return write_file


@pytest.fixture
def toy(cli, write):
    """`run --json` with toy players, at one budget and with no judge, unless told otherwise."""
    write("toys.py", TOYS)
    defaults = {
        "--sender": "edges",
        "--receiver": "parity",
        "--feedback": "corner",
        "--budget": "0.02",
        "--limit": "6",
        "--metric": "cost",
    }

    def run(command="", *more):
        rest = [
            f"{flag} {value}" for flag, value in defaults.items() if flag not in command.split()
        ]
        return cli(f"run --json --plugin toys.py {' '.join(rest)} {command}", *more)

    return run


@pytest.fixture(scope="session")
def real_photos():
    folder = SHARED / "coco-vqa"
    if not folder.is_dir():
        pytest.skip("the real photos in ../shared/data/coco-vqa are absent")
    return folder


@pytest.fixture
def vqa(tmp_path):
    """A folder in the official VQA v2 layout: 10 photos, with 3 questions each, sorted by type."""
    return VqaFolder(tmp_path / "vqa")


class VqaFolder:
    def __init__(self, path, split="val2014"):
        self.path, self.split = path, split
        self.questions_file = path / f"v2_OpenEnded_mscoco_{split}_questions.json"
        self.annotations_file = path / f"v2_mscoco_{split}_annotations.json"
        self.instances_file = path / f"instances_{split}.json"
        self.questions, self.annotations = [], []
        (path / split).mkdir(parents=True)
        kinds = [
            ("Is it covered?", "yes", "yes/no"),
            ("How many are there?", "2", "number"),
            ("What color is it?", "red", "other"),
        ]
        for number, (question, answer, kind) in enumerate(kinds):
            for image in range(1, 11):
                ids = {"image_id": image, "question_id": 100 * number + image}
                self.questions.append({**ids, "question": question})
                answers = [{"answer": answer, "answer_id": each} for each in range(10)]
                self.annotations.append({**ids, "answers": answers, "answer_type": kind})
        for image in range(1, 11):
            noise = np.random.default_rng(image).integers(256, size=(30, 40, 3), dtype=np.uint8)
            Image.fromarray(noise).save(self.photo(image))
        self.instances = {
            "categories": [{"id": 7, "name": "cat"}, {"id": 9, "name": "dog"}],
            "images": [
                {"id": each, "file_name": self.photo(each).name, "width": 40, "height": 30}
                for each in range(1, 11)
            ],
            "annotations": [
                {"image_id": each, "category_id": 7 + each % 2 * 2, "bbox": [10, 3, 20, 15]}
                for each in range(1, 11)
            ],
        }
        self.save()

    def photo(self, image):
        return self.path / self.split / f"COCO_{self.split}_{image:012d}.jpg"

    def save(self, encoding="utf-8"):
        self.questions_file.write_text(json.dumps({"questions": self.questions}), encoding)
        self.annotations_file.write_text(json.dumps({"annotations": self.annotations}), encoding)
        self.instances_file.write_text(json.dumps(self.instances), encoding)


@pytest.fixture
def genome(tmp_path, real_photos):
    """Visual Genome's own files for five images. It comes without photos, so COCO's stand in."""
    folder = shutil.copytree(
        SHARED / "visual-genome" / "images-1-5", tmp_path / "genome", copy_function=shutil.copyfile
    )
    folder.chmod(0o755)
    for number, photo in enumerate(sorted((real_photos / "fit" / "train2014").iterdir())[:5], 1):
        (part := folder / ("VG_100K" if number > 1 else "VG_100K_2")).mkdir(exist_ok=True)
        shutil.copyfile(photo, part / f"{number}.jpg")
    return folder


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("there is no chromium on PATH, and CHROMIUM is not set")
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test if its page errs, loads anything or runs a user's text."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda r: r.is_navigation_request() or faults.append(r.url))

    def open_file(path):
        page.goto(Path(path).resolve().as_uri())
        return page

    yield open_file
    assert not faults and page.evaluate("window.hit") is None
    page.close()


@pytest.fixture
def pictionary(cli, write):
    """`run --json` with scripted agents and no model, unless told otherwise."""
    write("agents.py", AGENTS)
    usual = {"--drawer": "box", "--guesser": "counter", "--limit": "6", "--metric": "wr"}

    def run(command="", *more):
        rest = " ".join(
            f"{flag} {value}" for flag, value in usual.items() if flag not in command.split()
        )
        return cli(f"run --json --suite pictionary --plugin agents.py {rest} {command}", *more)

    return run


@pytest.fixture(scope="session")
def quickdraw():
    folder = SHARED / "quickdraw"
    if not folder.is_dir():
        pytest.skip("the real drawings in ../shared/data/quickdraw are absent")
    return folder


@pytest.fixture
def play(cli, toy, pictionary, monkeypatch, capsys):
    """`play --scripted` on a free port, until the block ends as Ctrl-C would end it.

    It has `first`, what the command printed as it began, and afterwards `last`, its outcome.
    """
    servers = []

    class Server(uvicorn.Server):
        def __init__(self, config):
            super().__init__(config)
            servers.append(self)

    monkeypatch.setattr(uvicorn, "Server", Server)

    @contextmanager
    def serving(command, scripted=True):
        servers.clear()
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(cli, f"play --port 0 {'--scripted' * scripted} {command}")
            while not (servers and servers[0].started):
                assert not wait([running], 0.02).done, running.result().err
            served = SimpleNamespace(first=capsys.readouterr().out)
            served.port = servers[0].servers[0].sockets[0].getsockname()[1]
            if link := re.search(r"Open (\S+)", served.first):
                served.lobby = Visitor(link[1])
            try:
                yield served
            finally:
                servers[0].should_exit = True
        served.last = running.result()
        assert served.last.code == 0, served.last.err

    return serving
