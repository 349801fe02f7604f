"""Each measure, on its worked value and at its null."""

from dataclasses import replace

import numpy as np
import pytest

import isqa_bench
from helpers import skip_if_unavailable, value
from isqa_bench_plugins.referential.metrics import measures
from isqa_bench_plugins.referential.metrics.task import AboveChance, Success
from referential_games import played

MEANINGS, SKETCHES = [0, 1, 3, 7], [0, 2, 3, 9]
STRUCTURE = ("symbolicity", "topographic-similarity", "semanticity", "positive-signalling")


def measured(outcome, *names):
    """The rows, unless a model cannot be had."""
    for row in outcome.results:
        for reason in (row["metrics"][each].get("reason", "") for each in names):
            if "cannot download" in reason:
                pytest.skip(reason)
    return outcome.results


def test_success_is_in_percent_and_above_chance_from_0_to_1(referential):
    episodes = played(referential("--candidates 4 --limit 10").results[0])
    games = [replace(e, pick=(e.answer + (n >= 7)) % 4) for n, e in enumerate(episodes)]
    assert np.mean(Success().measure(games)) == 70
    assert np.mean(AboveChance().measure(games)) == pytest.approx(0.6)


@pytest.mark.slow
def test_a_picker_that_does_not_look_is_at_chance(referential):
    command = "--sender blank --picker random --candidates 4 --limit 400"
    [row] = referential(f"{command} --metric above-chance,return").results
    for name, chance in {"success": 25, "above-chance": 0, "return": -0.5}.items():
        assert row["metrics"][name]["low"] < chance < row["metrics"][name]["high"]


def test_the_worked_correlations():
    assert measures.pair_correlation(MEANINGS, SKETCHES, True) == pytest.approx(0.942857, abs=1e-6)
    assert measures.pair_correlation(MEANINGS, SKETCHES, False) == pytest.approx(0.952806, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("ranked", [True, False])
def test_random_vectors_correlate_at_0_and_the_permutation_test_keeps_its_level(ranked):
    rng = np.random.default_rng(0)
    pairs = rng.normal(size=(30, 2, 12, 5))
    assert abs(np.mean([measures.pair_correlation(*each, ranked) for each in pairs])) < 0.06
    p = [measures.pair_p_value(*each, ranked) for each in pairs]
    assert sum(each < 0.05 for each in p) <= 4 and 0.35 < np.mean(p) < 0.65
    alike = pairs[0, 0], pairs[0, 0] + 0.1 * pairs[0, 1]
    assert measures.pair_p_value(*alike, ranked) == 0.001


def test_mutual_information_and_its_null():
    assert measures.mutual_information([[4, 1], [1, 4]]) == pytest.approx(0.278072, abs=1e-6)
    rng = np.random.default_rng(0)
    labels, clusters = rng.integers(100, size=600), rng.integers(16, size=600)
    beyond, full = measures.information_beyond_chance(labels, clusters)
    assert abs(beyond) < 0.08 and full > 1
    assert measures.information_beyond_chance(labels % 2, labels % 2)[0] == pytest.approx(1, 0.01)


def test_the_probe_is_held_out_and_so_at_chance_on_noise():
    rng = np.random.default_rng(0)
    labels, noise = rng.permutation(400) % 10, rng.normal(size=(400, 256))
    assert 0.06 < measures.probe_accuracy(noise, labels) < 0.14
    assert measures.probe_accuracy(noise + 2 * rng.normal(size=(10, 256))[labels], labels) == 1


@pytest.mark.slow
def test_traced_sketches_have_structure_and_random_ones_none(referential):
    command = "--sender fitted-curves,random-lines --split unseen --limit 108"
    command += f" --metric {','.join(STRUCTURE)}"
    traced, random = (row["metrics"] for row in measured(referential(command), *STRUCTURE))
    assert traced["symbolicity"]["value"] > 30 and random["symbolicity"]["value"] < 9
    assert (
        traced["positive-signalling"]["value"]
        > 0.3
        > 2 * abs(random["positive-signalling"]["value"])
    )
    signalling = random["positive-signalling"]
    assert -0.5 < signalling["low"] <= 0 <= signalling["high"] < 0.5
    for name in ("topographic-similarity", "semanticity"):
        assert random[name]["low"] < 0 < random[name]["high"] and random[name]["p"] > 0.05
    assert traced["topographic-similarity"]["p"] < 0.01


@pytest.mark.slow
def test_blank_sketches_have_no_correlation_and_say_why(referential):
    outcome = referential(f"--sender blank --limit 6 --metric {','.join(STRUCTURE)}")
    [row] = measured(outcome, *STRUCTURE)
    assert "some that differ" in row["metrics"]["topographic-similarity"]["reason"]
    assert value(row, "semanticity") is None and value(row, "positive-signalling") == 0


@pytest.mark.slow
def test_iconicity_is_the_success_of_a_picker_that_did_not_play(referential):
    senders = "--sender fitted-lines,random-lines"
    asked = referential(
        f"{senders} --picker random --metric iconicity --set iconicity.picker=overlap"
    )
    own = [value(row, "success") for row in referential(senders).results]
    assert [value(row, "iconicity") for row in asked.results] == own and own[0] > 85 > 20 > own[1]


@pytest.mark.slow
def test_listening_is_0_for_a_deaf_picker_and_for_an_empty_channel(referential, cli):
    rows = referential("--sender fitted-lines,blank --picker overlap,random").results
    scored = cli("score runs --metric positive-listening --plugin players.py --json").results
    listening = {(e["sender"], e["picker"]): value(e, "positive-listening") for e in scored}
    assert listening.pop(("fitted-lines", "overlap")) > 70 and {*listening.values()} == {0}
    [unloaded] = cli("score --metric positive-listening --json", rows[0]["run"]).results
    assert value(unloaded, "positive-listening") > 70  # it stays measured


def test_listening_names_a_picker_that_is_not_installed(referential, cli):
    referential("--limit 2")
    assert (
        "the picker overlap is not installed" in cli("score runs --metric positive-listening").err
    )


def test_listening_serves_isqa(cli):
    play = "run --json --feedback none --budget 0.1 --limit 60 --metric positive-listening"
    edges, blank = cli(f"{play} --sender edges,blank").results
    assert value(edges, "positive-listening") > 40 and value(blank, "positive-listening") == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "play",
    [
        {"suite": "referential", "picker": "random", "limit": 16},
        {"suite": "scenes", "feedback": "none", "limit": 32},
    ],
    ids=["referential", "isqa"],
)
def test_recognition_is_high_for_the_right_picture_and_at_chance_for_another(notebook, play):
    with skip_if_unavailable():
        judge = isqa_bench.build("metric", "recognition", lineup=8)
        senders = ["edges", "wrong-picture", "blank"]
        table = isqa_bench.run(**play, sender=senders, budget=0.05, metric="bits")
        edges, wrong, blank = (
            np.mean([row["value"] for row in judge.measure(isqa_bench.load_run(run).episodes)])
            for run in table["run"]
        )
    # Of two lineups, since against one fixed set of others even a blank canvas is off chance.
    assert edges > 90 and 35 < wrong < 65 and blank == pytest.approx(50)
