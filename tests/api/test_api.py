import gc
import io
import os
import time
import weakref
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import isqa_bench
from isqa_bench import RECEIVERS, Drawing, InputError, IsqaError, Reading, Sample, load_run
from toy_plugins import TOYS

pytestmark = pytest.mark.usefixtures("notebook")


class Dots:
    def __init__(self, count=10):
        self.count = count

    def draw(self, view):
        ink = 0 * view.sent
        ink[:, 0, 0, : self.count] = 1
        return Drawing(ink=ink)


class Agree:
    def read(self, view):
        return Reading(answers=["yes"] * len(view.canvas))


class Lengths:
    def measure(self, episodes):
        return [len(each.sample.question) + each.image().width for each in episodes]


def run(**options):
    defaults = {
        "sender": "edges",
        "receiver": Agree(),
        "budget": 0.02,
        "limit": 6,
        "metric": "cost",
    }
    return isqa_bench.run(**{**defaults, **options})


def pixels(frame):
    return (frame.cost * 128**2).round().tolist()


def test_a_sweep_by_name_gives_the_commands_own_runs_as_a_frame(toy):
    rows = toy("--budget 0.01,0.02 --set feedback.side=20,30").results
    frame = run(
        receiver="parity",
        feedback="corner",
        plugin="toys.py",
        budget=np.array([0.01, 0.02]),
        settings={"feedback.side": [20, 30]},
    )
    assert frame.run.tolist() == [row["run"] for row in rows]
    assert frame["feedback.side"].tolist() == [20, 20, 30, 30]
    assert frame.accuracy_low.tolist() == [row["metrics"]["accuracy"]["low"] for row in rows]


def test_objects_classes_dictionaries_and_names_play_together():
    senders = [Dots(3), Dots(4), {"five": Dots(5)}, {"type": Dots, "count": 6}, "blank", "blank"]
    frame = run(sender=senders)
    assert frame.sender.tolist() == ["Dots", "Dots-2", "five", "Dots-3", "blank"]
    assert pixels(frame) == [3, 4, 5, 6, 0]
    assert pixels(run(sender=Dots, settings={"sender.count": range(1, 3)})) == [1, 2]


def test_a_live_object_is_never_served_from_the_cache():
    dots = Dots(3)
    assert pixels(run(sender=dots, receiver="mcan", feedback="none")) == [3]
    dots.count = 4
    assert pixels(run(sender=dots, receiver="mcan", feedback="none")) == [4]


def test_a_built_receiver_keeps_its_abilities_and_a_network_its_mode():
    receiver = RECEIVERS.build({"type": "mcan"})
    receiver.mcan.train()
    live, named = (run(receiver=each, feedback="attention") for each in (receiver, "mcan"))
    assert live.accuracy[0] == named.accuracy[0] and live.bits[0] == named.bits[0]
    assert receiver.mcan.training and not receiver.detector.training


def test_code_edited_after_its_import_cannot_poison_the_cache(toy, write):
    file = write("toys.py", TOYS)
    options = {"receiver": "parity", "feedback": "corner", "plugin": file}
    assert run(**options).run[0] == run(**options).run[0]
    write("toys.py", TOYS.replace('"yes" if', '"maybe" if'))
    os.utime(file, (time.time(),) * 2)
    stale = run(**options).run[0]
    assert run(**options).run[0] != stale


def test_a_run_gives_its_questions_and_draws_its_games():
    frame = run()
    opened = load_run(frame.run[0])
    questions = opened.questions()
    assert questions.accuracy.mean() == pytest.approx(frame.accuracy[0])
    assert questions.id.tolist() == [each.sample.id for each in opened.episodes]
    assert opened.summary().equals(frame)
    one, four = (Image.open(io.BytesIO(each._repr_png_())) for each in (opened.episodes[3], opened))
    assert one.tobytes() == opened.picture([3]).tobytes() != opened.picture([0]).tobytes()
    assert four.height > 3 * one.height


def test_a_metric_is_added_to_the_run_of_a_player_that_is_gone(cli, write):
    folder = run(sender=Dots()).run[0]
    opened = load_run(folder)
    expected = opened.questions().question.str.len().mean() + 128
    assert opened.score(Lengths()).Lengths[0] == pytest.approx(expected)
    source = "class One:\n def measure(self, episodes): return [1] * len(episodes)"
    write("one.py", f"from isqa_bench import METRICS\n@METRICS.register_module('one')\n{source}")
    [row] = cli("score runs --plugin one.py --metric one --json").results
    assert [*row["metrics"]] == ["accuracy", "cost", "bits", "Lengths", "one"]
    assert load_run(folder).questions().one.tolist() == [1] * 6
    assert "--metric" in cli("score runs").error


def test_a_live_suite_plays_and_is_given_again_to_draw_its_run():
    class Grey:
        digest = "1"

        def samples(self, limit):
            return [Sample(id=n, image_id=n, question="?", answers=("yes",)) for n in "ab"]

        def image(self, image_id):
            return Image.new("RGB", (32, 32), "grey")

    frame = run(suite=Grey(), feedback="none")
    assert {"accuracy", "cost", "bits"} <= {*frame}
    assert frame.accuracy[0] == 100 == load_run(frame.run[0]).questions().accuracy.mean()
    assert load_run(frame.run[0], suite=Grey()).episodes[0].image().size == (32, 32)


def test_a_failure_is_raised_once_the_others_are_stored():
    with pytest.raises(IsqaError, match=r"sender Dots raised TypeError.*test_api.py:\d+ in draw"):
        run(sender=[Dots("many"), "blank"])
    assert len(list(Path("runs").glob("*/result.json"))) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"settings": {"rules.shfit": 1}}, "Did you mean rules.shift"),
        ({"sender": {"type": Dots, "cuont": 1}}, "Did you mean count"),
        ({"sender": {"tpye": "edges"}}, "is no sender"),
        ({"sender": Agree()}, "no method draw"),
        ({"limit": 0}, "limit must be a whole number from 1"),
        ({"budget": "a tenth"}, "budget must be a number"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        run(**options)


def test_a_run_does_not_keep_a_users_agent_alive(notebook):
    class Silent:
        def read(self, view):
            return isqa_bench.Reading(answers=["no"] * len(view.canvas))

    receiver = Silent()
    reference = weakref.ref(receiver)
    options = {"sender": "blank", "feedback": "none", "budget": 0.01, "limit": 1, "metric": "cost"}
    assert len(isqa_bench.run(receiver=receiver, **options)) == 1
    del receiver
    gc.collect()
    assert reference() is None
