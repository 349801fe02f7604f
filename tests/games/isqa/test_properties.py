"""What holds for any moves, and any records."""

from dataclasses import asdict

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st

from helpers import samples
from isqa_bench import Drawing, Game, IsqaError, Reading, Request, Rules
from isqa_bench.games.isqa.episode import from_record, to_record
from isqa_bench.store.chunks import DamagedChunk, Record, read_chunk, write_chunk
from isqa_bench.store.run import RunFolder

HEIGHT, WIDTH = 9, 12
RULES = st.builds(
    Rules,
    budget=st.floats(0.001, 1),
    rounds=st.integers(2, 4),
    first_share=st.none() | st.floats(0.05, 0.95),
    binary=st.booleans(),
    shift=st.integers(0, 2),
) | st.builds(Rules, budget=st.floats(0.001, 1), rounds=st.just(1))


def move(game, excess, answer):
    """Any move that takes up to `excess` more than the view allows."""
    view, games = game.view(), len(game.playing)
    if game.turn == "receiver":
        return Reading(answers=[answer] * games)
    allowed = view.allowance if game.turn == "sender" else view.max_boxes
    count = (allowed + excess - torch.randint(3, [games])).clamp_min(0)[:, None]
    if game.turn == "sender":  # anywhere, so over old ink too, and some too faint to count
        chosen = torch.rand(games, HEIGHT * WIDTH).argsort(1) < count
        return Drawing(ink=(chosen * torch.rand(chosen.shape) ** 3).view_as(view.sent))
    low = torch.rand(games, 30, 2) * 6
    weight = torch.rand(games, 30) * (torch.arange(30) < count)
    return Request(xyxy=torch.cat([low, low + 2], -1), weight=weight, stop=torch.rand(games) < 0.2)


@pytest.mark.slow
@settings(max_examples=100)
@given(st.data(), RULES, st.integers(0, 2**16))
def test_no_moves_overspend_and_a_stored_game_replays(tmp_path_factory, data, rules, seed):
    torch.manual_seed(seed)
    game = Game.start(rules, samples(3), torch.rand(3, 3, HEIGHT, WIDTH), seed)
    paid, answer = torch.zeros(3), data.draw(st.text(max_size=5))
    while role := game.turn:
        rows, before = list(game.playing), game.canvas.clone()
        made = move(game, data.draw(st.sampled_from([-20, 0, 0, 3, 200])), answer)
        try:
            game.step(made)
        except IsqaError:  # a foul changes nothing, and a move within the rules is then taken
            assert game.turn == role and torch.equal(game.canvas, before)
            game.step(made := move(game, 0, answer))
        if role == "sender":
            paid[rows] += (made.ink * 255).round().count_nonzero((1, 2, 3))
        elif role == "feedback":
            heaviest = made.weight.amax(1, keepdim=True).clamp_min(1e-9)
            paid[rows] += 5 * (made.weight / heaviest * 255).round().count_nonzero(1) * ~made.stop
    episodes = game.episodes()
    chunk = write_chunk(tmp_path_factory.getbasetemp() / "games", [*map(to_record, episodes)])
    for row, stored in enumerate(map(from_record, read_chunk(chunk))):
        assert stored.spent == paid[row] <= rules.budget * HEIGHT * WIDTH + 1e-6
        assert np.array_equal(stored.canvas(), game.canvas[row, 0].numpy())
        assert (stored.answer, stored.sample) == (answer, episodes[row].sample)
        assert [turn.boxes for turn in stored.turns] == [each.boxes for each in episodes[row].turns]


FIELDS = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)
RECORDS = st.builds(
    Record,
    id=st.text(max_size=2),
    fields=st.fixed_dictionaries({"any": FIELDS}),
    arrays=st.fixed_dictionaries(
        {"ink": st.binary(max_size=9).map(lambda b: np.frombuffer(b, "u1"))}
    ),
)


def plain(record):
    return {**asdict(record), "arrays": record.arrays["ink"].tolist(), "digest": record.digest()}


@given(st.lists(st.lists(RECORDS, min_size=1, max_size=4, unique_by=lambda r: r.id), max_size=4))
def test_a_run_gives_back_the_first_record_of_each_id(tmp_path_factory, saves):
    folder, first = tmp_path_factory.mktemp("run"), {}
    for records in saves:
        RunFolder(folder).add(records)
        first = {**{each.id: plain(each) for each in records}, **first}
    run = RunFolder(folder)
    assert {each.id: plain(each) for chunk in run.records(run.played()) for each in chunk} == first


@pytest.mark.parametrize("damage", [0x01, 0x40, 0xFF, "cut"])
def test_damage_at_any_byte_of_a_chunk_is_noticed_or_harmless(tmp_path, damage):
    records = [Record(id=id, fields={"a": 1}, arrays={"ink": np.arange(5)}) for id in "xy"]
    chunk = write_chunk(tmp_path, records)
    whole, noticed = chunk.read_bytes(), 0
    for place, byte in enumerate(whole):
        rest = b"" if damage == "cut" else bytes([byte ^ damage]) + whole[place + 1 :]
        chunk.write_bytes(whole[:place] + rest)
        try:
            assert [*map(plain, read_chunk(chunk))] == [*map(plain, records)]
        except DamagedChunk:
            noticed += 1
    assert noticed > len(whole) / 2
