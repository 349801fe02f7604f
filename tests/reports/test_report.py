import csv
import json
import re
import shutil
import statistics
from pathlib import Path

import numpy as np
import pytest
import torch
from matplotlib.axes import Axes
from safetensors.torch import save_file

from boards import HOSTILE
from helpers import value
from isqa_bench.reports.paper.methods import family_name
from isqa_bench.stats.intervals import Clusters
from isqa_bench.stats.paired import paired, paired_over_seeds
from isqa_bench_registry.component import file_sha256
from studies import ISQA_TOYS, participants, read_csv

DOTS = """
import torch
from isqa_bench import SENDERS, Drawing

@SENDERS.register_module("dots")
class Dots(torch.nn.Module):
    def __init__(self, label=""):
        super().__init__()
        self.register_buffer("count", torch.tensor(10))

    def draw(self, view):
        ink = torch.zeros_like(view.sent)
        ink[:, 0, 0, : self.count] = 1
        return Drawing(ink=ink)
"""


def table(name):
    return list(csv.DictReader(Path("report", name).open(encoding="utf-8")))


def preset(name, count, family, seed):
    """What a training of `dots` would write, if it had learned to draw `count` pixels."""
    file = Path(f"{name}.safetensors")
    save_file({"count": torch.tensor(count)}, file)
    weights = {"file": file.name, "sha256": file_sha256(file), "recipe": "sender", "base": "dots"}
    weights.update(trained_on="", trained_for=[], trained_with={}, family=family, seed=seed)
    fields = {"format": 1, "kind": "sender", "name": name, "target": None, "version": "1"}
    fields.update(summary="", params={}, uses={}, provides=[], requires=[], weights=weights)
    Path(f"{name}.json").write_text(json.dumps(fields))
    return f"--plugin {name}.json"


@pytest.mark.slow
def test_a_swept_parameter_is_a_column_and_each_sender_has_its_own_baseline(cli, toy):
    sweep = "--sender edges,random --feedback none,corner --budget 0.01,0.02"
    rows = toy(f"{sweep} --set feedback.side=5,30,100 --limit 12").results
    outcome = cli("report runs --baseline none")
    assert outcome.code == 0, outcome.err
    scores = [each for each in table("results.csv") if each["metric"] == "accuracy"]
    assert [each["feedback.side"] for each in scores[:8:2]] == ["5", "30", "100", ""]
    by_cell = {
        (r["sender"], str(r["params"].get("feedback.side", "")), r["budget"]): r for r in rows
    }
    for each in scores:
        run = by_cell[each["sender"], each["feedback.side"], float(each["budget"])]
        score = run["metrics"]["accuracy"]
        assert [float(each[key]) for key in ("value", "low")] == pytest.approx(
            [score["value"], score["low"]], abs=1e-6
        )
    differences = [each for each in table("differences.csv") if each["metric"] == "bits"]
    assert len(differences) == 12
    for each in differences:
        sender, budget = each["sender"], float(each["budget"])
        own, base = (by_cell[sender, side, budget] for side in (each["feedback.side"], ""))
        assert each["baseline"] == f"{sender}, none"
        assert float(each["value"]) == pytest.approx(
            value(own, "bits") - value(base, "bits"), abs=1e-5
        )

    latex = Path("report/accuracy.tex").read_text()
    assert all(rf"\{rule}rule" in latex for rule in ("top", "mid", "bottom")) and "{lllrr}" in latex
    for name in ("accuracy.pdf", "games.pdf"):
        pdf = Path("report", name).read_bytes()
        assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert Path("report/games.pdf").read_bytes().count(b"/Subtype /Image") == 3 * (1 + 7)


@pytest.mark.slow
def test_a_baseline_may_be_a_setting_or_a_run_and_an_unclear_one_is_refused(cli, toy):
    first, *_ = toy("--sender edges,random --set feedback.side=5,30").results
    for baseline, count in {
        "feedback.side=5": 2,
        "edges,feedback.side=5": 3,
        first["run"]: 3,
    }.items():
        assert cli(f"report runs --metric bits --baseline {baseline}").code == 0
        assert len(table("differences.csv")) == count
    assert "names none of these methods" in cli("report runs --baseline nobody").error
    toy("--feedback none")
    assert "could be" in cli("report runs --baseline corner").error


def test_training_seeds_become_one_row_with_their_spread(cli, toy, write):
    write("dots.py", DOTS)
    counts = {"mine-0": 20, "mine-1": 30, "mine-2": 70}
    presets = [preset(name, count, "f", seed) for seed, (name, count) in enumerate(counts.items())]
    presets.append(preset("mine-3", 99, "another", 3))
    senders = ",".join([*counts, "mine-3", "dots"])
    toy(f"--plugin dots.py {' '.join(presets)} --sender {senders} --feedback none --limit 60")
    outcome = cli("report runs --metric cost --baseline dots")
    rows = {each["sender"]: each for each in table("results.csv")}
    assert {name: each["seeds"] for name, each in rows.items()} == {
        "dots": "1",
        "mine": "3",
        "mine-3": "1",
    }
    assert float(rows["mine"]["value"]) == pytest.approx(40 / 128**2, abs=1e-6)
    assert float(rows["mine"]["sd"]) == pytest.approx(
        statistics.stdev([20, 30, 70]) / 128**2, abs=1e-6
    )
    assert "0.0024 ± 0.0016" in outcome.out
    # Every question agrees, so only the seeds' spread can make this difference unclear.
    seeded, single = table("differences.csv")
    assert float(seeded["low"]) < 0 < float(single["low"])


def test_differences_over_seeds_cover_the_truth_where_those_over_images_do_not():
    rng, images = np.random.default_rng(0), Clusters(np.arange(200) // 2)
    hits = np.zeros(2)
    for _ in range(300):
        ease = rng.normal(size=100).repeat(2)
        sides = [ease + rng.normal(0, 0.3, (3, 1)) + rng.normal(size=(3, 200)) for _ in range(2)]
        both = paired_over_seeds(images, *sides), paired(images, *(each.mean(0) for each in sides))
        hits += [each.low < 0 < each.high for each in both]
    assert hits[0] / 300 > 0.93 and hits[1] / 300 < 0.6


def test_an_edited_plugin_is_never_merged_with_its_earlier_self(cli, toy, write):
    for budget, source in {0.01: DOTS, 0.02: DOTS.replace("tensor(10)", "tensor(11)")}.items():
        write("dots.py", source)
        toy(f"--plugin dots.py --sender dots --budget {budget}")
    outcome = cli("report runs --metric cost")
    assert "other code or weights" in outcome.out
    assert len({each["run"] for each in table("results.csv")}) == 2


def test_other_data_is_refused_and_other_rules_and_lengths_are_said(cli, toy):
    toy(), toy("--set rules.binary=true --limit 4")
    outcome = cli("report runs --metric bits --baseline rules.binary=false")
    assert (
        "the 4 shared questions" in outcome.out and "not a comparison on equal terms" in outcome.out
    )
    toy("--seed 1")
    assert "its data seed is" in cli("report runs").error


def test_users_text_stays_text(cli, toy, write):
    write("dots.py", DOTS)
    toy("--plugin dots.py --sender dots --set sender.label=plain")
    toy("--plugin dots.py --sender dots --set", f"sender.label={HOSTILE} $\\nope$")
    assert cli("report runs --metric cost").code == 0
    latex = Path("report/cost.tex").read_text(encoding="utf-8")
    assert r"\input" not in latex and r"50\% é" in latex and not re.search(r"(?<!\\)[$_]", latex)
    assert table("results.csv")[0]["sender.label"].startswith("'=1+1")
    assert "<img" not in Path("report/report.md").read_text(encoding="utf-8").replace(r"\<", "")


@pytest.mark.slow
def test_any_label_that_it_prints_is_a_baseline(cli, toy, write):
    write("dots.py", DOTS)
    toy("--plugin dots.py --sender dots --set", 'sender.label=x_y,"a, b=c"', "feedback.side=5")
    toy("--plugin dots.py --sender dots --feedback oracle")
    known = cli("report runs --baseline nobody").error.partition("methods: ")[2]
    labels = known.removesuffix(".").split("; ")
    assert "corner, side=5, label=a, b=c" in labels and len(labels) == 3
    for label in labels:
        assert cli("report runs --metric cost --baseline", label).code == 0
        assert [each["baseline"] for each in table("differences.csv")] == [label] * 2
    assert cli("report runs --metric cost --baseline label=x_y").code == 0


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.slow
def test_a_second_report_leaves_none_of_the_first_and_nothing_of_the_users_is_lost(cli, toy, write):
    toy("--feedback none,corner")
    write("report/notes.md", "mine")
    assert cli("report runs --metric cost,bits --baseline none").code == 0
    for out in ("report", "fresh"):
        assert cli(f"report runs --metric cost --out {out}").code == 0
    assert contents("report") == {**contents("fresh"), "notes.md": b"mine"}

    write("report/cost.tex", "polished")
    write("paper/bits.pdf", "my figure")
    for out, says in {"report": "cost.tex was changed", "paper": "bits.pdf exists"}.items():
        before, outcome = contents(out), cli(f"report runs --metric cost,bits --out {out}")
        assert outcome.code == 2 and says in outcome.error and contents(out) == before


@pytest.mark.slow
def test_too_few_images_have_no_verdict_and_the_reason(cli, toy):
    toy("--feedback none,corner")
    outcome = cli("report runs --metric accuracy,bits --baseline none")
    assert (
        "(no verdict)" in outcome.out
        and "No verdict for accuracy: it takes at least" in outcome.out
    )
    assert "No interval for bits: it takes at least" in Path("report/bits.tex").read_text()
    assert all(each["no_verdict"] and not each["p"] for each in table("differences.csv"))


@pytest.mark.slow
def test_a_report_and_a_page_hold_no_local_path_and_no_path_of_a_url(cli, toy, vqa, write):
    write("dots.py", DOTS)
    photo, url = vqa.photo(1).resolve(), "https://example.org/s3cret/v1"
    write("table.csv", f"image,question,answer\n{photo},Why?,yes\n")
    command = "--plugin dots.py --sender dots --suite custom --data table.csv --limit 1 --set"
    for label in (url, photo, photo.parent / "not here"):
        assert toy(command, f"sender.label={label}").code == 0
    runs = Path("runs").resolve()
    shutil.copytree(runs, "copies")
    assert cli("report --metric cost --baseline", f"sender.label={url}", runs, "copies").code == 0
    assert cli("view --out report", runs).code == 0
    assert len({each["sender.label"] for each in table("results.csv")}) == 3
    for name, content in contents("report").items():
        for private in ("s3cret", Path.cwd().name, photo.name):
            assert private.encode() not in content, name


@pytest.mark.slow
def test_a_study_is_reported_whole_from_its_ledger(cli, play, write):
    study = {"task": "receive", "participants": 2, "limit": 4, "order": "fixed"}
    write("s.json", json.dumps(study))

    def answers(path):
        outcome = cli(f"report {path} --metric accuracy --baseline parity")
        assert outcome.code == 0, outcome.err
        return {(e["sender"], e["receiver"]): int(e["n"]) for e in table("results.csv")}

    with play(f"s.json {ISQA_TOYS} --sender blank"):
        first, second = participants("studies/s")
        first.answer_all(lambda view: "yes")
        teams = [(s, r) for s in ("blank", "edges") for r in ("parity", "scripts")]
        assert answers("studies/s") == dict.fromkeys(teams, 2)
        second.answer_all(lambda view: "no")
        assert answers("studies/s/runs") == dict.fromkeys(teams, 4)
    assert [int(each["n"]) for each in table("differences.csv")] == [4, 4]
    own = [each for each in table("by-run.csv") if each["receiver"] != "parity"]
    assert [int(each["n"]) for each in own] == [2] * 4
    pooled = [each for each in table("results.csv") if each["receiver"] == "scripts"]
    means = (statistics.fmean(float(each["value"]) for each in rows) for rows in (own, pooled))
    assert next(means) == pytest.approx(next(means))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "metric"), [("rate", "scripted-rating"), ("receive", "accuracy"), ("pair", "wr")]
)
def test_a_study_that_was_never_scored_has_a_report_and_a_page(cli, study, metric):
    shutil.copytree(Path(__file__).parents[1] / "data/formats/1/studies" / study, "study")
    for command in ("report", "view"):
        assert (outcome := cli(f"{command} study")).code == 0, outcome.err
    assert metric in {each["metric"] for each in table("by-run.csv")}


def cells(name):
    """The rows of a LaTeX table, each by its headings."""
    text = Path("report", name).read_text(encoding="utf-8")
    head, *rows = (each.split(" & ") for each in re.findall(r"^\{\}(.*) \\\\$", text, re.M))
    return [dict(zip(head, row, strict=True)) for row in rows]


@pytest.mark.slow
def test_the_best_is_bold_and_an_oracle_or_a_ceiling_never_is(cli):
    team = "--sender edges,blank,unlimited --feedback none,oracle --budget 0.01 --metric cost"
    rows = cli(f"run --json {team} --limit 24").results
    assert cli("report runs").code == 0
    fair = [each for each in rows if not each["oracle"] and each["sender"] != "unlimited"]
    for metric, best in ("accuracy", max), ("bits", min):
        winner = best(fair, key=lambda row: value(row, metric))["sender"]
        bold = [row for row in cells(f"{metric}.tex") if "textbf" in str(row)]
        assert [(row["sender"], row["feedback"]) for row in bold] == [(winner, "none")]
    assert "| **" in Path("report/report.md").read_text(encoding="utf-8")


def test_the_answer_types_are_columns(cli, toy):
    rows = toy("--sender edges,blank --limit 40").results
    assert cli("report runs").code == 0
    by = {row["sender"]: row["metrics"]["accuracy"]["by"] for row in rows}
    assert [*cells("accuracy-by-type.tex")[0]] == ["budget", "sender", "all", *sorted(by["edges"])]
    found = table("by-type.csv")
    assert len(found) == 2 * len(by["edges"]) > 2
    for each in found:
        score = by[each["sender"]][each["group"]]
        assert [float(each[key]) for key in ("value", "high", "n")] == pytest.approx(
            [score["value"], score["high"], score["n"]], abs=1e-6
        )


@pytest.mark.slow
def test_display_names_are_printed_as_text_and_leave_the_csv_alone(cli, toy):
    toy("--sender edges,blank")
    names = "edges=Ours & co", "sender=Method", "accuracy=Acc."
    assert cli("report runs --baseline edges --rename", *names).code == 0
    assert [row["Method"] for row in cells("accuracy.tex")] == ["blank", r"Ours \& co"]
    assert cells("accuracy-differences.tex")[0]["baseline"] == r"Ours \& co"
    assert "Acc. by budget" in Path("report/accuracy.tex").read_text(encoding="utf-8")
    assert {each["sender"] for each in table("results.csv")} == {"edges", "blank"}
    assert "edges" in cli("report runs --rename edgs=Ours").error
    assert "give NAME=TEXT" in cli("report runs --rename edges").error


@pytest.mark.slow
@pytest.mark.parametrize("key", ["side", "corner.side", "feedback.side"])
def test_a_swept_setting_is_the_axis(cli, toy, key):
    rows = toy("--feedback none,corner --set feedback.side=5,30,100").results
    assert cli(f"report runs --x {key} --baseline none").code == 0
    corner, none = cells("bits.tex")
    assert [*corner] == ["feedback", "5", "30", "100"]
    assert len({none[side].removeprefix(r"\textbf{").rstrip("}") for side in [*corner][1:]}) == 1
    found = {
        e["feedback.side"]: e
        for e in table("results.csv")
        if (e["metric"], e["feedback"]) == ("bits", "corner")
    }
    for row in (each for each in rows if each["feedback"] == "corner"):
        side = str(row["params"]["feedback.side"])
        assert float(found[side]["value"]) == pytest.approx(value(row, "bits"), abs=1e-6)
    assert "They have: budget, rounds, feedback.side" in cli("report runs --x size").error


@pytest.mark.slow
def test_a_rule_of_words_is_the_axis_of_a_game_that_has_none(cli, pictionary):
    pictionary("--set rules.turns=false,true --guesser counter,counter-deaf")
    assert cli("report runs --x turns --metric seconds").code == 0
    assert [[*row] for row in cells("seconds.tex")] == [["guesser", "False", "True"]] * 2


def test_every_point_is_drawn_at_its_own_budget(cli, toy, monkeypatch):
    toy("--sender edges,blank,random --budget 0.01,0.02")
    places, drawn = [], Axes.errorbar
    monkeypatch.setattr(Axes, "errorbar", lambda *a, **k: places.append(a[1]) or drawn(*a, **k))
    assert cli("report runs --metric accuracy").code == 0
    assert places == [[0.01, 0.02]] * 3


@pytest.mark.slow
def test_runs_of_an_edited_plugin_say_which_is_the_latest(cli, toy, write):
    runs = []
    for count in (10, 20, 30):
        write("dots.py", DOTS.replace("tensor(10)", f"tensor({count})"))
        runs += [toy("--plugin dots.py --sender dots --feedback none").results[0]["run"]]
    assert cli("report runs").code == 0
    costs = {e["run"]: float(e["value"]) for e in table("results.csv") if e["metric"] == "cost"}
    assert [run for run in costs if run.endswith(" (latest)")] == [max(costs, key=costs.get)]
    assert cli("report runs --baseline", f"run={max(costs, key=costs.get)[:6]}").code == 0
    assert re.findall(r"\(latest\)\n +(.*)", cli("compare", *runs).out) == runs[2:]
    assert cli("view --out page.html", *runs).code == 0
    assert Path("page.html").read_text(encoding="utf-8").count("(latest)") == 1


@pytest.mark.slow
def test_the_latest_is_the_code_that_was_run_last_and_can_stand_alone(cli, toy, write):
    def pixels(more=""):
        assert cli(f"report runs {more}").code == 0
        rows = (each for each in table("results.csv") if each["metric"] == "cost")
        return {(e["sender"], round(float(e["value"]) * 128**2), e["run"][6:]) for e in rows}

    toy("--sender blank --feedback none")
    for count, budgets in ((10, "0.02"), (20, "0.01,0.02"), (10, "0.02")):
        write("dots.py", DOTS.replace("tensor(10)", f"tensor({count})"))
        toy(f"--plugin dots.py --sender dots --feedback none --budget {budgets}")
    assert pixels() == {("blank", 0, ""), ("dots", 10, " (latest)"), ("dots", 20, "")}
    assert pixels("--latest") == {("blank", 0, ""), ("dots", 10, "")}


@pytest.mark.slow
def test_a_method_that_stands_at_every_value_is_tested_once(cli, toy):
    toy("--limit 40 --feedback none,corner --set feedback.side=5,30,100")
    toy("--limit 40 --feedback random")
    found = []
    for more in ("", "--x side --rename side=Width"):
        assert cli(f"report runs --baseline none --metric accuracy {more}").code == 0
        assert "correction for 4 differences" in Path("report/report.md").read_text()
        found.append({each["p"] for each in table("differences.csv")})
    assert found[0] == found[1] and "by Width" in Path("report/report.md").read_text()


@pytest.mark.slow
def test_display_names_reach_the_table_of_pooled_metrics(cli, pictionary):
    pictionary()
    assert cli("report runs --rename box=Ours").code == 0
    assert cells("by-run.tex")[0]["drawer"] == "Ours" and table("by-run.csv")[0]["drawer"] == "box"


def test_self_play_and_cross_play_are_separate_rows(cli):
    senders, pickers = (f"mihai-hare-{seat},mihai-hare-b-{seat}" for seat in ("sender", "picker"))
    command = "run --json --suite referential --limit 40 --metric success"
    if (outcome := cli(f"{command} --sender {senders} --picker {pickers}")).code:
        pytest.skip(outcome.error)
    assert cli("report runs --metric success").code == 0
    rows = {each["pairing"]: each for each in read_csv("report/results.csv")}
    assert {name: each["seeds"] for name, each in rows.items()} == {
        "cross-play": "2",
        "self-play": "2",
    }
    assert float(rows["self-play"]["value"]) > 95 and float(rows["cross-play"]["value"]) < 30
    assert cli(f"{command} --sender blank --picker {pickers} --out blank").code == 0
    assert cli("report blank --metric success").code == 0
    assert "mihai-hare-b-picker/mihai-hare-picker" in Path("report/success.tex").read_text()


COUNTING = """
from isqa_bench import METRICS

@METRICS.register_module("count")
class Count:
    resamples = 4

    def measure(self, episodes):
        return [{"one": 1}] * len(episodes)

    def reduce(self, rows):
        return float(rows["one"].sum())
"""


def test_a_metric_that_is_no_mean_is_compared_on_equal_counts(cli, toy, write):
    write("counting.py", COUNTING)
    for sender, limit in (("edges", 4), ("blank", 8)):
        toy(f"--plugin counting.py --metric count --sender {sender} --limit {limit}")
    assert cli("report runs --plugin counting.py").code == 0
    assert [float(each["value"]) for each in read_csv("report/by-run.csv")] == [4, 4]
    assert "count is left out" in cli("report runs").out


def test_a_table_explains_only_the_columns_that_it_has(cli, toy):
    table = cli(
        "run --plugin toys.py --receiver parity --feedback none --budget 0.01 --limit 2",
        "--metric",
        "cost",
    ).out
    assert "cost: the ink" in table and "in-boxes" not in table and "distance" not in table


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        (["mine-0", "mine-1"], "mine"),
        (["mine", "mine-seed1"], "mine"),
        (["mine-sender", "mine1-sender", "mine-2-sender"], "mine-sender"),
        (["ours-0", "theirs-1"], "ours-0/theirs-1"),
    ],
)
def test_a_row_of_seeds_is_named_by_what_their_names_share(names, shown):
    assert family_name(names) == shown
