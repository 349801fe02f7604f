"""Whole commands in processes of their own, whose peak memory is printed and bounded."""

import json
import os
import random
import subprocess
import sys

import pytest
from PIL import Image

from helpers import SCALE

QUESTIONS, PHOTOS = 214_354, 40_504  # as in VQA v2's val2014
# A child's peak starts at its parent's, so pytest's own would hide a smaller one.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_memory(command):
    """Run isqa-bench, and return its peak in GB. Linux only."""
    arguments = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "isqa_bench"]
    return int(subprocess.check_output([*arguments, *command.split()])) * 1024 / 1e9


@pytest.fixture
def measure(benchmark, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def once(command):
        peak = benchmark.extra_info["figure"] = benchmark.pedantic(peak_memory, [command])
        with capsys.disabled():
            print(f"\n{peak:.2f} GB: isqa-bench {command[:90]}")
        return peak

    return once


@pytest.fixture(scope="module")
def peaks():
    return []


@pytest.mark.benchmark(group="a run with no judge, and one of ten times its questions")
@pytest.mark.parametrize("limit", [100 * SCALE, 1000 * SCALE])
def test_growth(measure, peaks, limit):
    peaks.append(measure(f"run --metric cost --limit {limit}"))
    assert max(peaks) < 1.25 * min(peaks)


@pytest.mark.benchmark(group="a sweep of few budgets, and one of many")
@pytest.mark.parametrize("count", [4, 64])
def test_budgets(measure, count):
    budgets = ",".join(f"{0.01 + 0.05 * place / count:.5f}" for place in range(count))
    measure(f"run --metric cost --feedback none --limit 32 --budget {budgets}")


@pytest.mark.benchmark(group="opening VQA files of a tenth of the full size, and of all")
@pytest.mark.parametrize("share", [0.1, 1])
def test_full_size_files(measure, tmp_path, share):
    rng, words = random.Random(0), [f"word{number}" for number in range(20_000)]
    questions, annotations = [], []
    for number in range(int(share * QUESTIONS)):
        ids = {"image_id": number % PHOTOS, "question_id": number}
        questions.append(json.dumps({**ids, "question": " ".join(rng.choices(words, k=6)) + "?"}))
        answers = [
            {"answer": answer, "answer_confidence": "yes", "answer_id": place}
            for place, answer in enumerate(rng.choices(words, k=10))
        ]
        kinds = {"question_type": "what is", "answer_type": "other", "multiple_choice_answer": "a"}
        annotations.append(json.dumps({**ids, **kinds, "answers": answers}))
    for name, key, entries in (
        ("v2_OpenEnded_mscoco_val2014_questions", "questions", questions),
        ("v2_mscoco_val2014_annotations", "annotations", annotations),
    ):
        (tmp_path / f"{name}.json").write_text(f'{{"{key}": [{", ".join(entries)}]}}')
    (tmp_path / "val2014").mkdir()
    Image.new("RGB", (8, 8)).save(photo := tmp_path / "photo.jpg")
    for number in range(min(PHOTOS, len(questions))):
        os.link(photo, tmp_path / "val2014" / f"COCO_val2014_{number:012d}.jpg")
    assert measure("export --suite vqa-v2 --data . --limit 10") < 3
