"""`isqa-bench list` groups components by game, filters them, and fits 100 columns."""

import json
import re

import pytest

GAMES = ["isqa", "group", "pictionary", "referential"]


def games_in(text):
    return re.findall(r"^([a-z]+): ", text, re.MULTILINE)


def described(text):
    return set(re.findall(r"^    ([a-z]\S*)(?:  | [A-Z]|$)", text, re.MULTILINE))


def test_every_component_is_described_under_a_game(cli):
    text = cli("list --all").out
    declared = json.loads(cli("list --json").out)["components"]
    assert games_in(text) == GAMES
    assert described(text) >= {entry["name"] for entry in declared if entry["kind"] != "game"}
    assert max(map(len, text.splitlines())) <= 100


def test_second_seeds_and_untrained_networks_are_kept_for_all(cli):
    short, full = cli("list").out, cli("list --all").out
    hidden = described(full) - described(short)
    assert {"mcan-b", "duet-b-sender", "mihai-hare-b-picker", "listener-net", "matcher"} <= hidden
    assert not hidden & {"mcan", "duet-sender", "mihai-hare-picker", "edges"}
    assert f"{len(hidden)} second seeds" in short and "--all" not in full


def test_a_game_lists_what_plays_in_it(cli):
    text = cli("list referential").out
    assert games_in(text) == ["referential"]
    assert {"fitted-curves", "edges", "readable-picker", "success", "bits"} <= described(text)
    assert not described(text) & {"mcan", "gradcam", "accuracy", "icons"}
    assert "random-lines" not in described(cli("list group").out)
    assert {"doodler", "decider"} <= described(cli("list pictionary recipe").out)


@pytest.mark.parametrize("kind", ["suite", "suites", "dataset"])
def test_a_kind_is_listed_alone(cli, kind):
    assert described(cli(f"list isqa {kind}").out) == {
        *("coco-objects", "custom", "details", "photo", "scenes", "vqa-v2")
    }


def test_json_takes_the_filters_and_hides_nothing(cli):
    pickers = json.loads(cli("list picker --json").out)["components"]
    assert {entry["kind"] for entry in pickers} == {"picker"}
    assert {"matcher", "mihai-hare-b-picker"} <= {entry["name"] for entry in pickers}


def test_an_unknown_filter_is_refused_with_the_nearest_name(cli):
    outcome = cli("list referentail")
    assert outcome.code == 2 and "Did you mean referential" in outcome.error


def test_long_names_summaries_and_defaults_fit(cli, write):
    source = f"""
        import isqa_bench
        @isqa_bench.SENDERS.register_module(name="{"n" * 60}")
        class Wordy:
            "{"word " * 60}"
            def __init__(self, path="{"p" * 150}"): ...
    """
    text = cli("list sender --plugin", write("wordy.py", source)).out
    assert "n" * 60 in text and max(map(len, text.splitlines())) <= 100
