import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import episodes, scenes, value
from isqa_bench import DATASETS, FEEDBACKS, SENDERS, Component, InputError, Weights, registry
from isqa_bench_registry import loaded
from isqa_bench_registry.component import Defaults
from isqa_bench_registry.games import all_flags, all_seats, kinds
from isqa_bench_registry.presets import preset_text
from manual import PAGES

DARK = '''
from isqa_bench import SENDERS, Drawing

@SENDERS.register_module("dark")
class Dark:
    """Inks the darkest pixels not yet sent."""

    def draw(self, view):
        darkness = ((1 - view.image.mean(1, keepdim=True)) * (view.sent == 0)).flatten(1)
        rank = darkness.argsort(dim=1, descending=True, stable=True).argsort(dim=1)
        return Drawing(ink=(darkness * (rank < view.allowance[:, None])).view_as(view.sent))
'''

DECLARES = """
from isqa_bench import Component, hookimpl

@hookimpl
def isqa_bench_components({}):
    return [Component(kind="sender", name="{}", target="nowhere:Sender", summary="Outside.")]
"""


def python(code, **env):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env={**os.environ, **env}
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_example_plugin_plays_with_the_defaults(cli, write):
    write("dark.py", DARK)
    results = cli("run --plugin dark.py --sender dark --limit 4 --metric cost --json").results
    assert [(row["receiver"], row["feedback"], row["rounds"]) for row in results] == [
        ("mcan", "gradcam", 2)
    ] * 3
    for row in results:
        assert value(row, "cost") == pytest.approx(row["budget"], abs=1e-4)
    assert "Inks the darkest pixels not yet sent." in cli("list --plugin dark.py").out


def test_the_readme_shows_that_example():
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    [shown] = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    assert shown.split() == DARK.split()


def test_broken_installed_plugins_are_listed_and_the_others_work(tmp_path, write):
    write("a_raises.py", "raise RuntimeError('no licence server')")
    write("b_clashes.py", DECLARES.format("", "edges"))
    write("c_wrong_hook.py", DECLARES.format("surprise", "other"))
    write("d_good.py", DECLARES.format("", "outside"))
    write("x-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: x\nVersion: 1\n")
    points = "".join(f"{file.stem} = {file.stem}\n" for file in tmp_path.glob("*.py"))
    write("x-1.dist-info/entry_points.txt", f"[isqa_bench]\n{points}")
    command = "from isqa_bench.cli.main import main; main(['list', '--json'])"
    listing = json.loads(python(command, PYTHONPATH=os.pathsep.join([str(tmp_path), *sys.path])))
    summaries = {each["name"]: each["summary"] for each in listing["components"]}
    assert summaries["outside"] == "Outside." != summaries["edges"]
    raises, clashes, wrong = (cause for _, cause in sorted(listing["broken"].items()))
    assert "no licence server" in raises
    assert "'edges' is taken by isqa_bench_plugins.common" in clashes
    assert "surprise" in wrong


@pytest.mark.slow
@pytest.mark.parametrize(
    "argv",
    [
        ["list"],
        ["run", "--sender", "prageoo"],
        ["run", "--budget", "2"],
        ["run", "--suite", "vqa-v2", "--data", "nowhere"],
        ["run", "--suite", "vqa-v2", "--receiver", "mcan"],
        ["ask", "nowhere.jpg", "What?"],
        ["train", "sender", "--set", "typo=1"],
    ],
)
def test_listing_and_refusing_import_no_torch(argv):
    code = f"import sys; from isqa_bench.cli.main import main; print(main({argv}), *sys.modules)"
    status, *modules = python(code).splitlines()[-1].split()
    assert status == ("0" if argv == ["list"] else "2")
    assert "isqa_bench" in modules and "torch" not in modules
    assert argv != ["list"] or not {"pandas", "scipy"} & {*modules}


def test_a_registry_refuses_importable_names_that_it_does_not_hold():
    with pytest.raises(InputError, match="unknown feedback 'os'"):
        FEEDBACKS.get("os")
    with pytest.raises(InputError, match="unknown sender"):
        SENDERS.build({"type": "pathlib.Path"})


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def broken(:", "SyntaxError"),
        ("import not_installed", "not_installed"),
        ("raise SystemExit(3)", "SystemExit"),
        (DARK.replace('"dark"', '"edges"'), "'edges' is taken"),
        (DARK.replace('"dark"', '"a.b"'), "cannot name a component"),
    ],
)
def test_a_bad_plugin_file_is_named(cli, write, source, cause):
    write("bad.py", source)
    outcome = cli("list --plugin bad.py")
    assert outcome.code == 2
    assert "bad.py" in outcome.error and cause in outcome.error


def test_a_plugin_saved_on_windows_loads(cli, tmp_path):
    (tmp_path / "my dark.py").write_bytes(DARK.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "Inks the darkest" in cli("list --plugin", "my dark.py").out


def test_a_plugin_can_bring_a_suite_and_a_metric_that_reduces(toy, write):
    write(
        "mine.py",
        """
        from PIL import Image
        from isqa_bench import DATASETS, METRICS, Sample

        @DATASETS.register_module("dots")
        class Dots:
            digest = "1"

            def __init__(self, source):
                print("a plugin's chatter stays out of the JSON")

            def samples(self, limit):
                return [Sample(id=str(n), image_id=str(n), question="?", answers=("no",))
                        for n in range(1, limit + 1)]

            def image(self, image_id):
                image = Image.new("RGB", (64, 48), "white")
                for dot in range(int(image_id)):
                    image.putpixel((8 * dot + 4, 20), (0, 0, 0))
                return image

        @METRICS.register_module("most-ink")
        class MostInk:
            def measure(self, episodes):
                return [{"ink": (each.reference() < 0.5).sum(), "row": each.canvas()[20]}
                        for each in episodes]

            def reduce(self, rows):
                return rows["ink"].max()
        """,
    )
    [row] = toy("--plugin mine.py --suite dots --metric most-ink,accuracy").results
    assert (value(row, "most-ink"), value(row)) == (6, 50)
    assert "at least 30 images" in row["metrics"]["most-ink"]["no_interval"]


def test_true_boxes_off_their_image_are_clipped_or_dropped_and_counted(toy, write):
    write(
        "mine.py",
        """
        from PIL import Image
        from isqa_bench import DATASETS, Sample

        NAN = float("nan")
        BOXES = (1, 1, 9, 9), (-4, 40, 20, 90), (5, 5, 5, 9), (70, 0, 80, 9), (NAN, 0, 9, 9)

        @DATASETS.register_module("boxed")
        class Boxed:
            digest, provides = "1", ("truth",)

            def __init__(self, source):
                pass

            def samples(self, limit):
                return [Sample(id="1", image_id="1", question="?", answers=("no",), relevant=BOXES)]

            def image(self, image_id):
                return Image.new("RGB", (64, 48))
        """,
    )
    outcome = toy("--plugin mine.py --suite boxed --feedback oracle")
    [episode] = episodes(outcome.results[0])
    assert {box[:4] for box in episode.turns[0].boxes} == {(1, 1, 9, 9), (0, 40, 20, 48)}
    assert "1 are clipped to their image, and 3 are dropped" in outcome.err


FAULTY = """
from isqa_bench import METRICS, SENDERS, kit

def ratio(count):
    return 1 / bool(count)

@SENDERS.register_module("fragile")
class Fragile(kit.DenseSender):
    def __init__(self, third=0.0):
        self.third = third

    def prepare(self, image, level):
        for each in image:
            ratio(round(each.mean().item() - self.third, 5))
        return kit.line_drawing(image)

@SENDERS.register_module("unbuilt")
class Unbuilt:
    def __init__(self):
        import not_installed

@METRICS.register_module("brittle")
class Brittle:
    def measure(self, episodes):
        return [ratio(each.sample.id != "test-0-1/2") for each in episodes]
"""


def test_an_exception_names_the_plugin_its_episode_and_its_line(toy, write):
    write("faulty.py", FAULTY)
    third = scenes(6, "test")[1][4].mean().item()
    outcome = toy(f"--plugin faulty.py --sender fragile,edges --set fragile.third={third}")
    assert outcome.code == 1 and outcome.error == (
        "error: sender fragile raised ZeroDivisionError: division by zero, at faulty.py:5 in "
        "ratio (episode test-0-2/1, round 1)."
    )
    outcome = toy("--plugin faulty.py --metric brittle")
    assert "at faulty.py:5 in ratio (episode test-0-1/2)" in outcome.error


def test_a_player_that_cannot_be_built_harms_no_other(toy, write):
    write("faulty.py", FAULTY)
    outcome = toy("--plugin faulty.py --sender unbuilt,edges")
    assert outcome.code == 1 and "sender unbuilt" in outcome.error
    assert "not_installed', at faulty.py:20" in outcome.error
    assert [row["sender"] for row in json.loads(outcome.out)["results"]] == ["edges"]


@pytest.mark.slow
def test_a_sweep_of_all_skips_what_needs_a_setting(toy):
    outcome = toy("--sender all --feedback none --limit 2")
    assert "files" not in {row["sender"] for row in outcome.results}
    assert "Skipped: sender files needs --set files.folder=" in outcome.err


def test_the_manuals_feedback_example_plays(cli, write):
    manual = PAGES["docs/how-to/write-a-plugin.md"]
    source, *_ = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    [command] = re.findall(r"```sh\nisqa-bench (.*?)\n```", manual)
    write("attended.py", source)
    results = cli(f"{command} --budget 0.03 --limit 2 --metric cost --json").results
    assert [len(episodes(row)[0].turns[0].boxes) for row in results] == [1, 3, 0]


OUTSIDE = """
from PIL import Image
from isqa_bench import Component, Sample, Seat, hookimpl

class Dots:
    digest = "1"

    def __init__(self, source):
        pass

    def samples(self, limit):
        return [Sample(id="1", image_id="1", question="?", answers=("no",))]

    def image(self, image_id):
        return Image.new("RGB", (64, 48), "white")

@hookimpl
def isqa_bench_components():
    return [
        Component(kind="dataset", name="dots", target="dot_lab:Dots"),
        Component(kind="game", name="duet", target="dot_lab:Duet", seats=(Seat("singer", "sing"),)),
    ]
"""


@pytest.fixture
def dot_lab(install, write, tmp_path, monkeypatch):
    """Installs the module dot_lab as the distribution dot-lab."""
    write("site/dot_lab.py", OUTSIDE)
    assert not install(tmp_path / "site", "dot_lab")
    monkeypatch.setitem(loaded.state.packages, "dot_lab", "dot-lab")


def test_a_preset_records_the_packages_of_an_outside_class_and_game(dot_lab):
    weights = Weights(path=Path("mine.safetensors"), sha256="0")
    singer = Component(kind="singer", name="mine", target="dot_lab:Singer")
    packages = json.loads(preset_text(singer, weights))["packages"]
    assert packages == {"class": "dot-lab", "game": "dot-lab"}
    assert "packages" not in json.loads(preset_text(SENDERS.component("lines"), weights))


def test_a_run_whose_suite_or_game_is_missing_names_its_package(dot_lab, toy, cli):
    [row] = toy("--suite dots").results
    DATASETS.withdraw("dots")
    outcome = cli("score --metric bits", row["run"])
    assert outcome.code == 2
    assert "suite dots is not installed. Install the package dot-lab" in outcome.error

    manifest = Path(row["run"], "run.json")
    other_game = {**json.loads(manifest.read_bytes()), "game": "choir", "package": "choir-lab"}
    manifest.write_text(json.dumps(other_game))
    outcome = cli("score --metric bits", row["run"])
    assert outcome.code == 2
    assert "game choir is not installed. Install the package choir-lab" in outcome.error


def test_a_broken_plugin_is_named_by_list_and_harms_no_run(install, write, tmp_path, toy, cli):
    write("site/unlicensed.py", "raise RuntimeError('no licence server')")
    install(tmp_path / "site", "unlicensed")
    listing = cli("list")
    assert listing.code == 0 and "prageo" in listing.out
    assert "unlicensed" in listing.out and "no licence server" in listing.out
    outcome = toy()
    assert len(outcome.results) == 1 and "The plugin unlicensed" in outcome.err


def test_defaults_are_read_with_their_types_and_keep_a_suites_own_keys():
    suite = Component(kind="dataset", name="s", target="m:S", defaults={"limit": 3, "singer": "a"})
    assert suite.known_defaults["limit"] == 3 and suite.defaults["singer"] == "a"


def test_every_built_in_default_is_a_documented_key_a_seat_or_a_flag():
    valid = {*Defaults.__annotations__, *all_seats(), *all_flags()}
    components = [component for kind in kinds() for component in registry(kind).components()]
    assert {key for component in components for key in component.defaults} <= valid


def test_requirements_are_met_by_any_partner():
    def declare(**capabilities):
        return Component(kind="sender", name="s", target="m:S", **capabilities)

    agent = declare(requires=("a", "b", "c"), provides=("c",))
    assert agent.unmet_requirements([declare(provides=("a",))]) == ["b", "c"]
    assert agent.unmet_requirements([declare(provides=("a",))], ["b", "c"]) == []
