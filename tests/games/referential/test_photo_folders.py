"""`--data FOLDER`."""

import shutil
from pathlib import Path

import pytest
import torch
from PIL import Image

from helpers import transcripts, value
from isqa_bench.games.referential.dataset import ReferentialDataset
from isqa_bench.games.referential.referee import Referee
from isqa_bench.games.referential.rules import Rules
from isqa_bench_plugins.referential.datasets.generated import Generated
from referential_games import played, write_photos

PLAY = (
    "run --json --suite referential --data photos --sender blank --picker random --metric success"
)


@pytest.mark.slow
def test_all_photos_play_though_they_are_more_than_the_usual_limit(cli):
    write_photos(f"{index}.png" for index in range(603))
    [row] = cli(f"{PLAY} --candidates 100 --batch-size 200").results
    assert row["n"] == 603 and len({episode.gallery for episode in played(row)}) == 6


def test_a_folder_as_people_keep_it_plays_as_a_clean_one(cli):
    names = ["pets/cat/1.JPG", "pets/cat/2.webp", "pets/dog/1.png", "wild/café/1.jpeg"]
    write_photos(names)
    [clean] = cli(f"{PLAY} --candidates 2").results
    labels = {episode.sample.label: episode.sample.group for episode in played(clean)}
    assert labels == {"pets/cat": "pets", "pets/dog": "pets", "wild/café": "wild"}
    write_photos(["__MACOSX/pets/1.png", ".thumbnails/1.png", "pets/@eaDir/1.png"])
    for litter in ("pets/._1.png", "pets/Thumbs.db", "notes.txt"):
        Path("photos", litter).write_text("litter")
    Path("photos/wild/café").rename("photos/wild/cafe\N{COMBINING ACUTE ACCENT}")
    shutil.move("photos/pets/dog", "elsewhere")
    Path("photos/pets/dog").symlink_to(Path("elsewhere").resolve())
    Path("photos/pets/loop").symlink_to(Path("photos").resolve())
    assert transcripts(cli(f"{PLAY} --candidates 2 --out b").results[0]) == transcripts(clean)


def test_bad_folders_are_refused_before_any_model_loads(cli, write):
    write("loud.py", LOUD)
    play = f"{PLAY.replace('random', 'loud')} --plugin loud.py"
    Path("photos").mkdir()
    assert "photos: holds no photos" in cli(play).error
    write_photos(f"{index}.png" for index in range(5))
    assert "photos: 20 candidates" in (error := cli(play).error) and "has 5 pictures" in error
    error = cli(f"{play} --set rules.match=same").error
    assert (
        "need 20 classes, and the data has 1 class" in error and "a class is a subfolder" in error
    )
    assert "has no --split" in cli(f"{play} --split test").error
    write("photos/torn.jpg", "not a photo")
    assert "torn.jpg: not an image" in cli(f"{play} --candidates 2").error
    assert not Path("runs").exists()


LOUD = """
from isqa_bench import registry

@registry("picker").register_module("loud")
class Loud:
    def __init__(self):
        raise RuntimeError("a model was loaded")
"""

FAVOURS_BRIGHT = """
from isqa_bench import registry
from isqa_bench_plugins.referential import Pick

@registry("picker").register_module("bright")
class Bright:
    def pick(self, view):
        return Pick(scores=view.pictures.mean((1, 2, 3))[view.candidates])
"""


def write_classes(**sizes):
    """The photos of the first class are bright, and the others dark."""
    for level, (label, size) in zip((200, 0), sizes.items(), strict=True):
        Path("photos", label).mkdir(parents=True)
        for n in range(size):
            Image.new("RGB", (8, 8), (level + n % 40, level + n // 40, level)).save(
                f"photos/{label}/{n}.png"
            )


@pytest.mark.parametrize(("match", "limit"), [("same", 600), ("same", 40), ("different", 600)])
def test_the_candidates_alone_say_nothing_about_the_target(cli, write, match, limit):
    write("bright.py", FAVOURS_BRIGHT), write_classes(common=120, rare=31)
    command = f"{PLAY.replace('random', 'bright')} --plugin bright.py --candidates 2"
    outcome = cli(f"{command} --set rules.match={match} --limit {limit}")
    assert value(outcome.results[0], "success") == 50
    assert cli("submit runs --board board").code == 0
    assert cli("leaderboard board --replay --plugin bright.py --data photos").code == 0
    assert "self-reported" not in Path("board/ranking.csv").read_text()


@pytest.mark.parametrize("name", ["{split}/{label}", "set/{split}/{label}", "{label}/{split}"])
@pytest.mark.parametrize("scored", ["test", "val"])
def test_folders_named_for_splits_are_splits_and_no_classes(cli, name, scored):
    sizes = {"train": 6, scored: 2}
    folders = (
        (name.format(split=split, label=label), sizes[split]) for split in sizes for label in "ab"
    )
    write_photos(f"{folder}/{n}.png" for folder, size in folders for n in range(size))
    [usual], [train] = (
        cli(f"{PLAY} --candidates 2 {option}").results for option in ("", "--split train")
    )
    assert (usual["split"], usual["n"], train["n"]) == (scored, 4, 12)
    assert {episode.sample.label[-1] for episode in played(usual)} == {"a", "b"}


def test_a_class_may_be_called_train(cli):
    write_photos(["train/1.png", "bus/1.ppm", "car/1.pgm"])
    [row] = cli(f"{PLAY} --candidates 2").results
    assert {episode.sample.label for episode in played(row)} == {"train", "bus", "car"}


def test_identical_files_count_once(cli):
    write_photos(f"{index}.png" for index in range(4))
    for file in [*Path("photos").iterdir()]:
        shutil.copy(file, f"{file}-copy.png"), shutil.copy(file, f"{file}-again.png")
    assert cli(f"{PLAY} --candidates 2").results[0]["n"] == 4
    assert cli(f"{PLAY} --candidates 2 --set suite.raw=true").results[0]["n"] == 12


def test_a_small_folder_gets_enough_galleries_by_default(cli):
    write_photos(f"{index}.png" for index in range(60))
    outcome = cli(PLAY)
    assert len({episode.gallery for episode in played(outcome.results[0])}) == 10
    assert "--candidates defaults to 6" in outcome.err
    assert cli(f"{PLAY} --candidates 20").results[0]["candidates"] == 20


@pytest.mark.slow
def test_the_default_run_has_a_hundred_galleries(cli):
    [row] = cli(PLAY.replace("--data photos", "--batch-size 200")).results
    assert len({episode.gallery for episode in played(row)}) == 100


def test_sketches_keep_their_photos_names_and_never_mix_two_runs(cli):
    write_photos(["猫.jpg", "犬.jpg", "bird.jpg"])
    [row] = cli(f"{PLAY} --candidates 2").results
    assert cli(f"sketches {row['run']} --out drawn").code == 0
    assert {file.stem for file in Path("drawn").glob("[!.]*")} == {"猫-jpg", "犬-jpg", "bird-jpg"}
    assert cli(f"sketches {row['run']} --out drawn --limit 1").code == 0
    assert len([*Path("drawn").glob("[!.]*")]) == 1


def test_distractors_take_memory_only_if_the_sender_reads_them():
    rules, pictures = Rules(candidates=50, context=True), Generated("dev", 0)
    data = ReferentialDataset(pictures, 8, "dev")
    batch = data.content(data.samples, [rules])
    referee = Referee(rules, [*batch.trials[rules].values()], batch.pixels)
    with torch.profiler.profile(profile_memory=True) as profile:
        view = referee.view()
    largest = max(event.cpu_memory_usage for event in profile.events())
    assert view.distractors.shape == (8, 49, 3, 128, 128)
    assert largest < view.distractors.nbytes / 40
