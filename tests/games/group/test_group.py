import json

import pytest

import isqa_bench
from helpers import episodes, runner, skip_if_unavailable, value
from isqa_bench.games.isqa.episode import to_record
from toy_plugins import TOYS

PLAYERS = """
from isqa_bench import SENDERS, kit

@RECEIVERS.register_module("agree")
class Agree:
    def read(self, view):
        return Reading(answers=["yes" for _ in view.question])

@FEEDBACKS.register_module("all-it-may")
class AllItMay:
    def __init__(self, more=0):
        self.more = more

    def request(self, view):
        count = int(view.max_boxes.min()) + self.more
        left = (view.seed % 90)[:, None] + torch.arange(count)
        xyxy = torch.stack([left, left, left + 20, left + 20], -1)
        return Request(xyxy=xyxy, weight=torch.ones(len(left), count))

@FEEDBACKS.register_module("quitter")
class Quitter(Corner):
    def request(self, view):
        asked = super().request(view)
        return Request(xyxy=asked.xyxy, weight=asked.weight, stop=view.seed % 3 > 0)

@SENDERS.register_module("witness")
class Witness(kit.DenseSender):
    def prepare(self, image, level):
        return kit.line_drawing(image)

    def draw(self, view):
        for boxes, weights in zip(view.requests.xyxy.tolist(), view.requests.weight.tolist()):
            heard = [box for box, weight in zip(boxes, weights) if weight]
            assert heard == sorted(heard) and len(heard) == 16 * (view.round - 1)
        return super().draw(view)
"""


@pytest.fixture
def group(cli, write):
    write("toys.py", TOYS + PLAYERS)
    players = {"sender": "edges", "receiver": "parity", "feedback": "corner"}
    return runner(
        cli, "--plugin toys.py --suite group", **players, budget=0.02, limit=8, metric="cost"
    )


def group_episodes(row):
    return isqa_bench.load_run(row["run"]).episodes


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        "--receiver parity --feedback none",
        "--receiver parity --feedback quitter --rounds 3",
        "--receiver parity --feedback random --set rules.shift=2 rules.jitter=3",
        "--receiver parity --feedback oracle --set rules.binary=true",
        "--receiver mcan-details --feedback attention",
    ],
)
def test_with_one_receiver_it_gives_isqas_transcripts(group, cli, options):
    [together] = group(f"{options} --set rules.receivers=1").results
    play = "run --json --plugin toys.py --suite details --sender edges --budget 0.02 --limit 32"
    [alone] = cli(f"{play} --metric cost {options}").results
    expected = {each.sample.id: each for each in episodes(alone)}
    for episode in group_episodes(together):
        [game] = episode.games
        assert to_record(game).digest() == to_record(expected[game.sample.id]).digest()
        assert episode.spent == game.spent


def test_one_budget_pays_for_the_canvas_and_for_everyones_boxes(group):
    [row] = group().results
    for episode in group_episodes(row):
        [canvas] = episode.canvases
        assert len({each.sample.question for each in episode.games}) == 4
        assert all((each.canvas() == canvas.canvas()).all() for each in episode.games)
        assert episode.spent == (canvas.canvas() < 1).sum() + 4 * 5 == 327
    assert value(row, "cost") == 327 / 128**2


def test_each_has_an_equal_quota_and_the_sender_gets_the_union_without_names(group):
    [row] = group("--sender witness --feedback all-it-may --budget 0.01").results
    assert {len(game.turns[0].boxes) for each in group_episodes(row) for game in each.games} == {4}
    error = group("--feedback all-it-may --budget 0.01 --set feedback.more=1").error
    assert "feedback all-it-may" in error and "5 boxes" in error


def test_a_receiver_that_stops_keeps_its_answer_while_the_others_go_on(group):
    [row] = group("--feedback quitter --limit 24").results
    lengths = [sorted({len(game.turns) for game in each.games}) for each in group_episodes(row)]
    assert [1] in lengths and [1, 2] in lengths
    for episode, length in zip(group_episodes(row), lengths, strict=True):
        assert episode.spent == (163 if length == [1] else 327)


def test_a_group_may_be_mixed_and_its_scores_follow_from_the_answers(group):
    [row] = group(
        "--receiver agree:parity --budget 0.021 --limit 40 --metric others-accuracy"
    ).results
    answers = [[game.answer for game in each.games] for each in group_episodes(row)]
    assert answers == [["yes", "no", "yes", "no"]] * 40
    right = [[(e.answer,) == e.sample.answers for e in each.games] for each in group_episodes(row)]
    assert value(row) == pytest.approx(100 * sum(map(sum, right)) / 160) and value(row) > 0
    assert value(row, "others-accuracy") == pytest.approx(sum(sum(e[1:]) for e in right) / 1.2)


def test_all_right_needs_every_receiver(group):
    [row] = group("--receiver mcan-details --feedback none --budget 0.05 --limit 24").results
    right = [
        all((e.answer,) == e.sample.answers for e in each.games) for each in group_episodes(row)
    ]
    assert 0 < value(row, "all-right") == pytest.approx(100 * sum(right) / 24) != value(row)


def test_only_the_askers_ask(group):
    [row] = group("--set rules.askers=1").results
    assert all(
        [len(e.turns[0].boxes) for e in each.games] == [1, 0, 0, 0] for each in group_episodes(row)
    )


def test_private_canvases_divide_the_budget(group):
    [row] = group("--feedback random --set rules.private=true").results
    for episode in group_episodes(row):
        assert [each.spent for each in episode.games] == [81] * 4 and episode.spent == 324
    assert len({each.canvas().tobytes() for each in episode.games}) > 1


def test_questions_are_about_one_card_or_about_different_ones(group):
    same, others = group("--set rules.about=same,others").results
    for row, cards in (same, 1), (others, 4):
        assert {len({e.sample.relevant for e in each.games}) for each in group_episodes(row)} == {
            cards
        }


def test_a_budget_that_cannot_pay_a_box_for_each_is_skipped_with_the_reason(group):
    outcome = group("--budget 0.002,0.02")
    assert [row["budget"] for row in outcome.results] == [0.02]
    [notice] = json.loads(outcome.out)["notices"]
    assert "4 receivers at budget 0.002" in notice and "one for each, cost 20" in notice
    assert group("--budget 0.002 --set rules.askers=3").results


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--set rules.receivers=0", "rules.receivers must be a whole number from 1"),
        ("--set rules.receivers=13", "rules.receivers must be from 1 to 12"),
        ("--set rules.askers=5", "rules.askers must be from 1 to 4"),
        ("--set rules.about=cats", "any, same, others"),
        ("--receiver agree:parity --set rules.receivers=1", "2 receivers are named"),
        ("--receiver mcan-details:parity --feedback attention", "receiver parity does not provide"),
        ("--receiver mcan", "these would work"),
    ],
)
def test_bad_requests_name_their_cause(group, options, cause):
    assert cause in group(options).error


@pytest.mark.slow
def test_a_judge_reads_the_shared_canvas_among_the_pictures_of_its_block(group):
    [row] = group("--feedback none --limit 6").results
    *_, last = games = group_episodes(row)
    others = [games[n].image().tobytes() for n in (3, 4)]
    assert [each.tobytes() for each in last.lineup(3)] == others
    with skip_if_unavailable():
        judge = isqa_bench.build("metric", "recognition", lineup=3)
        drawn, blank = (
            [each["value"] for each in judge.measure(group_episodes(row))]
            for row in group("--feedback none --limit 6 --sender edges,blank --budget 0.1").results
        )
    assert sum(drawn) / 6 > 90 and sum(blank) / 6 == pytest.approx(50)


@pytest.mark.slow
def test_on_a_board_one_round_is_ranked_and_the_controls_are_not(group, cli, tmp_path):
    for options in ("--feedback none,corner", "--rounds 3", "--set rules.askers=1"):
        assert group(f"--limit 12 {options}").results
    assert cli("submit runs --board board").code == 0
    assert cli("leaderboard board --replay --plugin toys.py").code == 0
    page = (tmp_path / "board/details.md").read_text(encoding="utf-8")
    assert "rounds 3" in page and "askers 1" in page and "rounds 1" not in page
    assert page.partition("Each feedback against one round")[2].split("##")[0].count("corner") == 1
