"""`--data FOLDER`."""

import shutil
from pathlib import Path

from helpers import transcripts
from referential_games import played, write_photos

PLAY = (
    "run --json --suite referential --data photos --sender blank --picker random --metric success"
)


def test_all_photos_play_though_they_are_more_than_the_usual_limit(cli):
    write_photos(f"{each}.png" for each in range(603))
    [row] = cli(f"{PLAY} --candidates 100 --batch-size 200").results
    assert row["n"] == 603 and len({each.gallery for each in played(row)}) == 6


def test_a_folder_as_people_keep_it_plays_as_a_clean_one(cli):
    names = ["pets/cat/1.JPG", "pets/cat/2.webp", "pets/dog/1.png", "wild/café/1.jpeg"]
    write_photos(names)
    [clean] = cli(f"{PLAY} --candidates 2").results
    labels = {each.sample.label: each.sample.group for each in played(clean)}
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
    write_photos(f"{each}.png" for each in range(5))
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
