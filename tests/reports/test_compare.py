import json
from pathlib import Path

import pytest
from scipy import stats

from helpers import episodes, value

METRICS = """
from isqa_bench import METRICS

@METRICS.register_module("scaled")
class Scaled:
    def __init__(self, by=1):
        self.by = by

    def measure(self, episodes):
        return [self.by * each.spent for each in episodes]

@METRICS.register_module("most")
class Most:
    def measure(self, episodes):
        return [len(each.sample.question) for each in episodes]

    def reduce(self, rows):
        return rows["value"].max()
"""


def compare(cli, *results):
    outcome = cli("compare --json", *(each["run"] for each in results))
    assert outcome.code == 0, outcome.err
    found = json.loads(outcome.out)
    return {each["metric"]: each for each in found["differences"]}, " ".join(found["notices"])


def test_the_difference_is_paired_by_episode_and_tested_by_image(cli):
    command = "run --sender blank,edges --feedback none --budget 0.05 --limit 60 --metric cost"
    blank, edges = cli(f"{command} --json").results
    found, notices = compare(cli, blank, edges)
    by_image = {}
    for old, new in zip(episodes(blank), episodes(edges), strict=True):
        gain = (new.answer in new.sample.answers) - (old.answer in old.sample.answers)
        by_image[old.sample.image_id] = by_image.get(old.sample.image_id, 0) + 50 * gain
    test = stats.ttest_1samp(list(by_image.values()), 0)
    accuracy = found["accuracy"]
    assert accuracy["value"] == pytest.approx(value(edges) - value(blank))
    low, high = test.confidence_interval()
    # Below, there is also room for images that the sample lacks, on which edges is the worse.
    assert low - 7 < accuracy["low"] < low and accuracy["high"] == pytest.approx(high, abs=0.5)
    assert test.pvalue < accuracy["p"] < 0.001
    assert (accuracy["verdict"], notices) == ("higher", "")
    assert "significantly higher" in cli("compare", blank["run"], edges["run"]).out
    assert compare(cli, edges, blank)[0]["accuracy"]["verdict"] == "lower"
    assert compare(cli, edges, edges)[0]["accuracy"]["verdict"] == "no clear difference"
    assert compare(cli, edges, edges)[0]["accuracy"]["high"] > 5


def test_too_few_images_get_no_verdict_and_the_reason(cli, toy):
    runs = [toy().results[0], toy("--sender blank").results[0]]
    found, _ = compare(cli, *runs)
    assert {each["verdict"] for each in found.values()} == {"no verdict"}
    assert -100 <= found["accuracy"]["low"] < found["accuracy"]["high"] <= 100
    text = cli("compare", *(each["run"] for each in runs)).out
    assert "No verdict for accuracy, first-round, in-boxes: it takes at least 10 images" in text
    assert "No interval for cost, bits: it takes at least 30 images" in text
    assert "not significantly different" not in text


@pytest.mark.parametrize(
    ("other", "cause"),
    [("--split dev", "its split is dev, not test"), ("--seed 1", "its data seed is 1, not 0")],
)
@pytest.mark.parametrize("command", ["compare", "view"])
def test_runs_on_other_data_are_refused(cli, toy, command, other, cause):
    outcome = cli(command, toy().results[0]["run"], toy(other).results[0]["run"])
    assert outcome.code == 2 and cause in outcome.error


def test_other_suites_and_edited_data_are_refused(cli, toy, vqa):
    [scenes], [before] = toy().results, toy("--suite vqa-v2 --data", vqa.path).results
    vqa.questions[0]["question"] = "Is it new?"
    vqa.save()
    [after] = toy("--suite vqa-v2 --data", vqa.path).results
    assert "its suite is vqa-v2, not scenes" in cli("compare", scenes["run"], after["run"]).error
    assert "its data digest is" in cli("compare", before["run"], after["run"]).error


@pytest.mark.parametrize(
    ("other", "notice"),
    [
        ("--budget 0.03", "budget is 0.02 against 0.03. This is not a comparison on equal terms"),
        ("--set rules.binary=true", "binary is False against True"),
        ("--rounds 3", "rounds is 2 against 3"),
        ("--feedback oracle", "oracle sees the true boxes"),
        ("--limit 10 --out more", "6 and 10 episodes: the 6 they share"),
    ],
)
def test_other_terms_are_never_silent(cli, toy, other, notice):
    runs = [toy().results[0], toy(other).results[0]]
    assert notice in compare(cli, *runs)[1]
    assert notice in cli("compare", *(each["run"] for each in runs)).out


def test_metrics_that_cannot_be_paired_are_left_out_with_the_reason(cli, toy, write):
    write("metrics.py", METRICS)
    common = "--plugin metrics.py --metric scaled,most"
    [first], [second] = toy(common).results, toy(f"{common} --set scaled.by=2 --out b").results
    found, notices = compare(cli, first, second)
    assert set(found) == {"accuracy", "cost", "bits", "first-round", "in-boxes"}
    assert "scaled is left out: the runs measured it with other settings" in notices
    assert "most is left out: it is not a mean" in notices


@pytest.mark.parametrize(
    ("lost", "cause"),
    [
        ("run.json", "is not a run"),
        ("result.json", "is partial: it has no result"),
        ("episodes/*", "is partial: 0 of its 6 episodes"),
        ("scores/accuracy*", "scores of accuracy are missing"),
    ],
)
def test_a_broken_run_is_named(cli, toy, lost, cause):
    run = toy().results[0]["run"]
    next(Path(run).glob(lost)).unlink()
    outcome = cli("compare", run, run)
    assert outcome.code == 2 and run in outcome.error and cause in outcome.error


def test_the_folder_of_runs_is_told_from_a_run(cli, toy):
    run = toy().results[0]["run"]
    assert f"such as {run}" in cli("compare runs runs").error
