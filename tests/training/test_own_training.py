"""A third party's players, trained by the shared recipes."""

import json
import shlex
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from helpers import episodes, scenes, value

MINE = """
import torch
from torch import nn
from isqa_bench import FEEDBACKS, RECEIVERS, SENDERS, Drawing, Reading, Request, kit

@SENDERS.register_module("pen")
class Pen(nn.Module):
    settable = ("shade",)

    def __init__(self, size=3, shade=1.0, detached=False):
        super().__init__()
        self.conv = nn.Conv2d(3, 1, size, padding="same")
        self.shade, self.detached = shade, detached

    def draw(self, view):
        with open("rounds.txt", "a") as file:
            file.write(f"{view.round}:{int(view.requests.weight.count_nonzero() > 0)} ")
        ink = self.shade * self.conv(view.image).sigmoid()
        ink = kit.select_pixels(ink, view.allowance, view.sent, view.requests)
        return Drawing(ink=ink.detach() if self.detached else ink)

@SENDERS.register_module("thrifty")
class Thrifty(Pen):
    def __init__(self, size=3, shade=1.0):
        super().__init__(size, shade)
        self.conv.weight.requires_grad_(False)  # at a high rate it would wander, and draw nothing

    def extra_losses(self, view, move):
        return {"bias": 1e4 * (self.conv.bias - 5).square().sum()}

@RECEIVERS.register_module("bag")
class Bag(nn.Module):
    def __init__(self, words=None, answers=None):
        super().__init__()
        self.words, self.answers = words, answers
        self.linear = nn.Linear(len(words) + 1, len(answers))

    def read(self, view):
        bags = [[word in text.lower().split() for word in self.words] for text in view.question]
        facts = torch.cat([view.canvas.new_tensor(bags), 1 - view.canvas.mean((2, 3))], 1)
        logits = self.linear(facts) - 4
        return Reading(answers=[self.answers[n] for n in logits.argmax(1)], logits=logits)

@RECEIVERS.register_module("right-half")
class RightHalf:
    '''Knows every answer, if the right half has most of the ink.'''
    def __init__(self):
        from isqa_bench_plugins.isqa.datasets.scenes.questions import ANSWERS
        self.answers = list(ANSWERS)

    def read(self, view):
        left, right = (half.sum((1, 2, 3)) for half in (view.canvas < 1).chunk(2, -1))
        logits = torch.zeros(len(left), len(self.answers))
        logits[:, -1] = 20.0 * (left > right)
        return Reading(answers=["yes"] * len(left), logits=logits)

@FEEDBACKS.register_module("sides")
class Sides(nn.Module):
    def __init__(self, samples=True):
        super().__init__()
        self.logits, self.samples = nn.Parameter(torch.tensor([0.5, 0])), samples

    def request(self, view):
        policy = torch.distributions.Categorical(logits=self.logits.expand(len(view.seed), 2))
        side = policy.sample() if self.training else policy.mode
        xyxy = torch.tensor([[[0, 0, 64, 128]], [[64, 0, 128, 128]]])[side]
        log_prob = policy.log_prob(side) if self.samples else None
        return Request(xyxy=xyxy, weight=torch.ones(len(side), 1), log_prob=log_prob)
"""
PEN = "sender --set sender=pen a=0 batch_size=1 steps=2 questions=1 dev_scenes=1"
PLAY = "run --json --budget 0.02 --metric cost --limit 2"


@pytest.fixture
def train(cli, write):
    write("mine.py", MINE)

    def run(command, code=0):
        outcome = cli(f"train {command} --plugin mine.py")
        assert outcome.code == code, outcome.err
        return outcome

    return run


def card(name):
    return Path(f"models/{name}.md").read_text()


def pasted(cli, text, lead, *more):
    return cli("", *shlex.split(text.partition(f"{lead}: isqa-bench ")[2]), *more)


@pytest.mark.slow
def test_a_sender_trains_over_three_rounds_with_a_real_feedback_and_becomes_a_preset(cli, train):
    train(f"{PEN} lr=0 --name start")
    Path("rounds.txt").unlink()
    outcome = train(f"{PEN} rounds=3 feedback=attention --name own")
    assert Path("rounds.txt").read_text().split()[:6] == ["1:0", "2:1", "3:1"] * 2
    start, own = (load_file(f"models/{name}.safetensors") for name in ("start", "own"))
    assert not torch.equal(start["conv.weight"], own["conv.weight"])
    command = outcome.out.partition("Use it with: isqa-bench run")[2]
    [row] = cli(f"{PLAY} {command}").results
    assert (row["sender"], row["feedback"], row["rounds"]) == ("own", "attention", 3)
    assert value(row, "cost") > 0.019
    assert "100% of its batches had 3 rounds, with feedback from attention" in card("own")


@pytest.mark.slow
def test_a_preset_plays_the_trained_weights_and_fixes_what_they_were_trained_for(cli, train):
    train(f"{PEN} sender=thrifty sender.size=5 steps=12 lr=1 --name own")
    assert load_file("models/own.safetensors")["conv.bias"] > 2  # by its own loss
    play = f"{PLAY} --plugin models/own.json --plugin mine.py --sender own --feedback none"
    dark, pale = (episodes(row)[0] for row in cli(f"{play} --set own.shade=1.0,0.5").results)
    weights = load_file("models/own.safetensors")
    image = scenes(1, "test")[1]
    drawn = torch.conv2d(image, weights["conv.weight"], weights["conv.bias"], padding=2).sigmoid()
    assert abs(int(dark.turns[0].ink.max()) - 255 * drawn.max()) < 1
    assert pale.turns[0].ink.max() <= 128
    assert "were trained for size=5" in cli(f"{play} --set own.size=3").error
    assert "Give that one's file with --plugin" in cli("list --plugin models/own.json").error


@pytest.mark.slow
def test_a_receiver_learns_and_can_then_teach_a_sender(cli, train):
    settings = "receiver=bag steps=25 batch_size=8 lr=0.3 rounds=2 dev_scenes=1"
    train(f"receiver --set {settings} --name reader")
    play = f"{PLAY} --plugin mine.py --plugin models/reader.json --receiver reader --sender blank"
    [row] = cli(f"{play} --limit 100").results
    assert row["metrics"]["accuracy"]["by"]["yes/no"]["value"] > 25  # one answer in 41 is 2.4
    assert "Dev answer loss" in train(f"{PEN} receiver=reader --plugin models/reader.json").out


def test_a_feedback_learns_which_request_pays(cli, train):
    settings = "feedback=sides receiver=right-half steps=12 batch_size=2 lr=0.3 rounds=3"
    train(f"feedback --set {settings} dev_scenes=1 --name own")
    play = f"{PLAY} --plugin mine.py --plugin models/own.json --receiver right-half --sender edges"
    before, after = (episodes(row)[0] for row in cli(f"{play} --feedback sides,own").results)
    assert (before.turns[0].boxes[0][0], after.turns[0].boxes[0][0]) == (0, 64)


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("pen", 2, "isqa-bench train sender --set sender=pen"),
        ("receiver", 2, "name the receiver to train"),
        ("sender --set sender=edges", 2, "not a torch.nn.Module"),
        ("sender --set sender=pen sender.sise=3", 2, "Did you mean size"),
        ("sender --set sender.size=3", 2, "--set sender=NAME"),
        (f"{PEN} receiver=mcan-b", 2, "held out"),
        (f"{PEN} sender.detached=true", 1, "no gradient reaches"),
        (f"{PEN} sender.shade=null", 1, "at mine.py:18 in draw"),
        ("feedback --set feedback=sides feedback.samples=false batch_size=1", 2, "log_prob"),
        ("receiver --set receiver=bag feedback=gradcam", 2, "needs regions and rescore"),
    ],
)
def test_what_cannot_train_says_why_and_saves_no_model(train, command, code, cause):
    assert cause in train(command, code).error
    assert not list(Path().glob("models/*.safetensors"))


def test_a_trained_sender_goes_on_from_its_weights(train):
    train(f"{PEN} lr=0.1 --name first")
    train(f"{PEN} sender=first lr=0.001 --plugin models/first.json --name second")
    first, second = (
        load_file(f"models/{name}.safetensors")["conv.weight"] for name in ("first", "second")
    )
    assert 0 < (first - second).abs().max() < 0.01


def test_checkpoints_of_edited_code_are_not_resumed(train, write):
    train(PEN)
    write("mine.py", MINE.replace("self.shade * ", ""))
    assert "another source code" in train(PEN, 2).error


def test_trainings_that_differ_only_in_seed_are_one_family(train):
    for more in ("--name a", "--name b --seed 1", "lr=0.1 --name c"):
        train(f"{PEN} {more}")
    a, b, c = (json.loads(Path(f"models/{name}.json").read_bytes())["weights"] for name in "abc")
    assert a["family"] == b["family"] != c["family"] and (a["seed"], b["seed"]) == (0, 1)


def test_a_config_file_sets_a_training(train, write):
    write("own.py", "_size = 5\nsender = dict(type='pen', size=_size)\nsteps = 9\n")
    train("sender --config own.py --set a=0 batch_size=1 steps=1 dev_scenes=1")
    assert load_file("models/my-sender.safetensors")["conv.weight"].shape[-1] == 5
    assert "| 1 steps" in Path("models/my-sender.md").read_text()
    write("typo.yaml", "step: 9")
    assert "typo.yaml: unknown sender setting 'step'" in train("sender --config typo.yaml", 2).error


def test_a_preset_comes_from_the_hub_by_name_and_then_plays_offline(cli, train, hub):
    train(f"{PEN} --name own")
    play = f"{PLAY} --plugin mine.py --sender own --plugin"
    options = "--plugin mine.py --sender own --plugin hf://lab/models/own.json --metric cost"
    assert "own.safetensors, for the sender own" in cli(f"fetch {options}").out
    assert "cannot download other.json" in cli(f"{play} hf://lab/models/other.json").error
    hub.__exit__()
    assert cli(f"{play} hf://lab/models/own.json").results == cli(f"{play} models/own.json").results
    assert "hf://OWNER/REPO/NAME.json" in cli(f"{play} lab/models").error


PARTNERS = """
import torch
from isqa_bench import FEEDBACKS, RECEIVERS, Reading, Request
from isqa_bench_plugins.isqa.datasets.scenes.questions import ANSWERS

@RECEIVERS.register_module("mean")
class Mean:
    answers = list(ANSWERS)

    def read(self, view):
        logits = view.canvas.mean((2, 3)).expand(-1, len(ANSWERS))
        return Reading(answers=["yes"] * len(logits), logits=logits)

@FEEDBACKS.register_module("left")
class Left:
    def request(self, view):
        games, side = len(view.canvas), int(open("side.txt").read())
        xyxy = torch.tensor([0, 0, side, 128]).expand(games, 1, 4)
        return Request(xyxy=xyxy, weight=torch.ones(games, 1))
"""
FAULTY = """
import sys

@FEEDBACKS.register_module("raising")
class Raising:
    def request(self, view):
        return {}["box"]

@FEEDBACKS.register_module("leaving")
class Leaving:
    def request(self, view):
        sys.exit()

@SENDERS.register_module("quitter")
class Quitter(Pen):
    def draw(self, view):
        sys.exit(0)

@RECEIVERS.register_module("unbuilt")
class Unbuilt(RightHalf):
    def __init__(self):
        raise RuntimeError("no model")

@RECEIVERS.register_module("blind")
class Blind(RightHalf):
    def read(self, view):
        raise RuntimeError("no eyes")
"""


@pytest.fixture
def partners(write):
    write("side.txt", "64")
    write("partners.py", PARTNERS)
    return "feedback=left receiver=mean"


def test_a_share_that_is_given_is_kept_and_the_card_says_it(train):
    train(f"{PEN} feedback=random several_rounds=0.5 --name half")
    assert "50% of its batches had 2 rounds, with feedback from random" in card("half")
    train(f"{PEN} --name usual")
    assert "30% of its batches had 2 rounds, with boxes that ignore the question" in card("usual")
    train(f"{PEN} feedback=random rounds=1 --name one")
    assert "0% had feedback" in card("one") and "the feedback random" not in card("one")
    assert "from 0 to 1" in train(f"{PEN} several_rounds=30", 2).error


@pytest.mark.parametrize(
    ("team", "says"),
    [
        ("feedback=raising", "feedback raising raised KeyError: 'box', at mine.py"),
        ("feedback=leaving", "feedback leaving raised SystemExit"),
        ("sender=quitter", "sender quitter raised SystemExit"),
        ("receiver=unbuilt", "receiver unbuilt raised RuntimeError: no model"),
        ("receiver=blind", "receiver blind raised RuntimeError: no eyes"),
    ],
)
def test_the_player_at_fault_is_named_though_all_share_a_file(train, write, team, says):
    write("mine.py", MINE + FAULTY)
    assert says in train(f"{PEN} receiver=right-half {team}", 1).error


def test_the_lines_that_it_prints_give_the_same_team_and_the_same_training(
    cli, train, write, partners
):
    write("more.yaml", "lr: 0.02\nbudgets: [0.01, 0.2]")
    more = "--plugin partners.py --config more.yaml --seed 3 --name own --out kept"
    outcome = train(f"{PEN} {partners} rounds=3 sender.shade=0.5 {more}")
    [row] = pasted(cli, outcome.out, "Use it with", *PLAY.split()[1:]).results
    team = [row[key] for key in ("sender", "receiver", "feedback", "rounds")]
    assert team == ["own", "mean", "left", 3]

    Path("more.yaml").unlink()
    error = cli(
        f"{PLAY} --plugin mine.py --plugin kept/own.json --sender own --set own.size=5"
    ).error
    assert (again := pasted(cli, error, "Train others with")).code == 0, again.err
    own, other = (
        json.loads(Path(f"kept/checkpoints/{name}/settings.json").read_bytes())
        for name in ("own", "NAME")
    )
    assert {key for key in own if own[key] != other[key]} == {
        "first step",
        "sender_params",
        "sender's weights or files",
    }
    assert other["sender_params"] == {"shade": 0.5, "size": 5}
    assert str(Path.cwd()) not in Path("kept/own.json").read_text()


def test_a_feedback_is_used_with_the_partners_that_it_trained_with(cli, train):
    settings = "feedback=sides receiver=right-half steps=1 batch_size=1 dev_scenes=1"
    outcome = train(f"feedback --set {settings}")
    [row] = pasted(cli, outcome.out, "Use it with", *PLAY.split()[1:]).results
    assert (row["sender"], row["receiver"]) == ("edges", "right-half")


@pytest.mark.parametrize(
    ("file", "text", "says"),
    [
        ("side.txt", "32", "the feedback left may have differed"),
        ("partners.py", f"{PARTNERS}# edited", "feedback's code"),
    ],
    ids=["a file that it opens", "its code"],
)
def test_checkpoints_of_another_partner_are_not_resumed(train, write, partners, file, text, says):
    command = f"{PEN} {partners} --plugin partners.py"
    train(command)
    assert "Resuming" in train(command).err
    write(file, text)
    assert says in train(command, 2).error
    assert ("Resuming" in train(f"{command} --resume", 2 * (file != "side.txt")).err) == (
        file == "side.txt"
    )


def test_checkpoints_of_a_partner_whose_preset_was_edited_are_not_resumed(train):
    train(f"{PEN} --name partner")
    command = "feedback --plugin models/partner.json --set feedback=sides receiver=right-half "
    command += "sender=partner steps=1 batch_size=1 dev_scenes=1"
    train(command)
    assert "Resuming" in train(command).err
    preset = json.loads(Path("models/partner.json").read_bytes())
    preset["params"]["shade"] = 0.25
    Path("models/partner.json").write_text(json.dumps(preset))
    assert "sender's preset" in train(command, 2).error


def test_a_log_that_a_parameter_names_does_not_stop_a_resume(train, write):
    write("mine.py", MINE.replace("detached=False):", 'detached=False, log="rounds.txt"):'))
    train(PEN)
    assert "Resuming" in train(PEN).err
