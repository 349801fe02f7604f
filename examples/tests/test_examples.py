"""These need the package installed: pip install ./examples"""

import ast
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torchvision.transforms.functional import to_tensor

import isqa_bench
import isqa_examples
from isqa_bench import DATASETS, FEEDBACKS, RECEIVERS, SENDERS, Game, Rules, Source, kit, testing

PUBLIC = {each.__name__: each.__all__ for each in (isqa_bench, kit, testing)}
PUBLIC["isqa_bench"] = [*PUBLIC["isqa_bench"], "kit"]


@pytest.fixture
def accuracy(tmp_path):
    def play(**options):
        table = isqa_bench.run(split="dev", limit=200, metric="cost", out=tmp_path, **options)
        print(table[["sender", "feedback", "budget", "accuracy", "cost"]])
        assert (table.cost <= table.budget).all()
        return list(table.accuracy)

    return play


@pytest.mark.parametrize("name", ["strokes", "recall"])
def test_it_keeps_the_rules(name):
    assert set(testing.check(name).values()) == {"passed"}


def test_strokes_say_more_than_a_blank_canvas(accuracy):
    strokes, blank = accuracy(sender=["strokes", "blank"], feedback="none", budget=0.03)
    assert strokes > blank + 20


def test_three_rounds_with_recall_say_more_than_a_blank_canvas(accuracy):
    edges, blank = accuracy(sender=["edges", "blank"], feedback="recall", budget=0.02, rounds=3)
    assert edges > blank + 20


def test_what_recall_asks_for_depends_on_what_it_remembers():
    suite = DATASETS.build({"type": "scenes"}, source=Source(split="dev"))
    samples = list(suite.samples(8))
    images = torch.stack([to_tensor(suite.image(each.image_id)) for each in samples])
    moves = {
        "sender": SENDERS.build({"type": "edges"}).draw,
        "receiver": RECEIVERS.build({"type": "mcan"}).read,
        "feedback": FEEDBACKS.build({"type": "recall"}).request,
    }
    game = Game.start(Rules(budget=0.03, rounds=3), samples, images)
    with torch.no_grad():
        while (game.turn, game.view().round) != ("feedback", 2):
            game.step(moves[game.turn](game.view()))
        remembering, forgetting = map(
            moves["feedback"], (game.view(), replace(game.view(), state=None))
        )
    assert not torch.allclose(remembering.weight, forgetting.weight, atol=1e-3)


@pytest.mark.parametrize("file", sorted(Path(isqa_examples.__file__).parent.glob("*.py")))
def test_it_uses_only_public_names(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            assert not any(each.name.startswith("isqa_bench") for each in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("isqa_bench"):
            assert {each.name for each in node.names} <= set(PUBLIC.get(node.module, ()))
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "kit":
            assert node.attr in kit.__all__
