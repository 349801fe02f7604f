"""The Gymnasium and PettingZoo environments."""

import runpy
import sys
import threading
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import isqa_bench
from helpers import transcripts, value
from isqa_bench import InputError, IsqaError, envs
from isqa_bench.interfaces.loading import game_of

pytestmark = pytest.mark.filterwarnings("ignore:.*(space|render modes)")

ISQA = {"suite": "scenes", "budget": 0.01}
SEATS = {
    "sender": ("sender", {**ISQA, "feedback": "attention"}),
    "sender of bits": ("sender", {"suite": "scenes", "max_bits": 800, "feedback": "none"}),
    "receiver": ("receiver", {**ISQA, "sender": "edges"}),
    "feedback": ("feedback", {"suite": "details", "budget": 0.01, "rounds": 3}),
    "free boxes": (
        "feedback",
        {**ISQA, "sender": "edges", "budget": 0.001, "grid": None, "boxes": 4},
    ),
    "group feedback": ("feedback", {"suite": "group", "budget": 0.02}),
    "group sender": ("sender", {"suite": "group", "budget": 0.02, "rules": {"private": True}}),
    "picker": ("picker", {"suite": "referential", "sender": "random-lines", "rounds": 3}),
    "strokes": ("sender", {"suite": "referential", "picker": "forgetful-picker"}),
    "pixels": ("sender", {"suite": "referential", "picker": "forgetful-picker", "budget": 0.01}),
    "series picker": ("picker", {"suite": "conventions", "sender": "random-lines"}),
    "series sender": ("sender", {"suite": "conventions", "rules": {"repetitions": 2}}),
}


def make(case, **more):
    seat, options = SEATS[case]
    return envs.gym(seat, **{**options, "limit": 40, **more})


def finish(env, policy):
    """Step a vector environment to the end of its batch, and return the rewards."""
    observation, _ = env.reset(seed=0)
    while True:
        assert observation in env.observation_space
        observation, rewards, ended, *_ = env.step(policy(observation))
        if ended.all():
            return rewards


@pytest.mark.parametrize("case", SEATS)
def test_it_passes_gymnasiums_checks(case):
    check_env(make(case))


@pytest.mark.parametrize("case", SEATS)
def test_the_corners_of_every_action_space_are_legal(case):
    env = make(case, num_envs=3)
    space = env.action_space
    is_box = isinstance(space, gymnasium.spaces.Box)
    corners = (space.low, space.high) if is_box else (0 * space.nvec, space.nvec - 1)
    space.seed(0)
    for policy in (lambda _: corners[0], lambda _: corners[1], lambda _: space.sample()):
        assert np.isfinite(finish(env, policy)).all() and len(env.episodes) == 3


@pytest.mark.parametrize(
    ("options", "agents"),
    [
        (ISQA, "sender_0 receiver_0 feedback_0"),
        ({**ISQA, "receiver": "mcan"}, "sender_0 feedback_0"),
        ({**ISQA, "rounds": 1}, "sender_0 receiver_0"),
        (
            {"suite": "group", "budget": 0.02, "rules": {"receivers": 2, "askers": 1}},
            "sender_0 receiver_0 receiver_1 feedback_0",
        ),
        ({"suite": "referential", "rounds": 3}, "sender_0 picker_0"),
    ],
)
def test_it_passes_pettingzoos_checks(options, agents):
    env = envs.aec(**options, limit=40)
    assert env.possible_agents == agents.split()
    api_test(env, num_cycles=20)
    seed_test(lambda: envs.aec(**options, limit=40), num_cycles=5)


def most_attended(observation):
    return observation["attention"].reshape(-1, 16).argmax(1)[:, None]


def darkest(observation):
    return 1 - 2 * observation["image"].mean(1, keepdims=True, dtype=np.float32) / 255


def by_ink(observation):
    """Wait, or pick, by a rule that differs between episodes."""
    ink = (255 - observation["canvas"].astype(int)).sum((1, 2, 3))
    return np.where(ink % 2, 20, ink % 20)


@pytest.mark.parametrize(
    ("case", "policy", "more"),
    [
        ("feedback", most_attended, {}),
        ("group feedback", most_attended, {}),
        ("sender", darkest, {"settings": {"feedback.stop_above": 0.5}, "rounds": 3}),
        ("sender of bits", darkest, {}),
        ("picker", by_ink, {}),
    ],
)
def test_the_same_moves_give_the_transcripts_of_run(case, policy, more, tmp_path):
    seat, options = SEATS[case]
    options = {**options, **more, "split": "dev", "limit": 20}
    env = envs.gym(seat, **options, num_envs=10)
    finish(env, policy)

    class Agent:
        def act(self, view):
            return env.spaces.move(policy(env.spaces.observe(view)), view)

        draw = request = pick = act

    table = isqa_bench.run(**options, **{seat: Agent()}, metric="bits", out=tmp_path)
    expected = transcripts({"run": table.run[0]})
    game = game_of(isqa_bench.DATASETS.component(options["suite"]))
    records = [game.encode(episode) for episode in env.episodes]
    assert {each.id: each.digest() for each in records}.items() <= expected.items()
    if "rounds" in more or seat == "picker":  # Some episodes stopped before others.
        assert len({len(episode.turns) for episode in env.episodes}) > 1


def test_the_reward_is_the_accuracy_or_a_function_of_the_episode():
    env = make("feedback", num_envs=16, rounds=2)
    rewards = finish(env, most_attended)
    assert list(rewards) == [episode.scores[0] for episode in env.episodes]
    assert rewards.mean() > finish(env, lambda _: np.full((16, 1), 16)).mean()
    costly = make("feedback", num_envs=2, reward=lambda episode: -episode.spent)
    assert list(finish(costly, most_attended)) == [-each.spent for each in costly.episodes]


def test_it_plays_the_training_split_by_default_and_every_item_in_a_pass():
    env, played = make("receiver", num_envs=10, feedback="none"), []
    env.reset(seed=1)
    for _ in range(4):
        env.step(env.action_space.sample())
        played += [episode.sample.id for episode in env.episodes]
    assert len(set(played)) == 40 and all("train" in id for id in played)


def test_gymnasiums_vector_wrappers_accept_it():
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(make("feedback", num_envs=4))
    env.reset(seed=0)
    *_, info = [env.step(env.action_space.sample()) for _ in range(4)][-1]
    assert list(info["episode"]["l"]) == [2] * 4


@pytest.mark.parametrize(
    ("case", "action"),
    [
        ("feedback", [17]),
        ("feedback", [0.5]),
        ("picker", -1),
        ("picker", None),
        ("strokes", np.full((20, 5), np.nan)),
        ("strokes", np.zeros((19, 5))),
    ],
)
def test_an_action_outside_its_space_names_the_role_and_changes_nothing(case, action):
    env = make(case)
    env.reset(seed=0)
    view = env.view
    with pytest.raises(InputError, match=f"the {SEATS[case][0]}'s action"):
        env.step(action)
    assert env.view is view
    env.step(env.action_space.sample())


@pytest.mark.parametrize(
    ("seat", "options", "message"),
    [
        ("picker", ISQA, "seat of the game isqa"),
        ("sender", {**ISQA, "sender": "edges"}, "name no agent"),
        ("feedback", {"suite": "details"}, r"give one budget \(0.005 or 0.01 or 0.02\)"),
        ("feedback", {**ISQA, "rounds": 1}, "never moves"),
        ("feedback", {**ISQA, "workers": 2}, "option of an environment"),
        ("feedback", {**ISQA, "grid": 0}, "grid must be"),
        ("feedback", {**ISQA, "num_envs": 9}, "num_envs must be from 1 to 8"),
        ("drawer", {"suite": "pictionary"}, "There are environments for"),
    ],
)
def test_bad_options_are_refused(seat, options, message):
    with pytest.raises(InputError, match=message):
        envs.gym(seat, **options, limit=8)


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    with pytest.raises(InputError, match=r'pip install "\.\[rl\]"'):
        envs.aec(**ISQA)


def test_it_leaves_gradients_on_and_no_thread_behind():
    before = set(threading.enumerate())
    env = make("feedback")
    with pytest.raises(IsqaError, match="call reset"):
        env.step([0])
    env.reset()
    env.reset()
    assert torch.is_grad_enabled()
    env.close()
    assert set(threading.enumerate()) <= before
    with pytest.raises(IsqaError, match="closed"):
        env.reset()


@pytest.mark.slow
def test_the_example_trains_a_feedback_that_beats_one_round_and_lands_on_a_board(
    cli, notebook, monkeypatch, capsys
):
    example = Path(__file__).parents[2] / "examples/ppo_feedback.py"
    monkeypatch.setattr(sys, "argv", [example.name, "--episodes", "6000"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(isqa_bench.FEEDBACKS, "_components", dict(isqa_bench.FEEDBACKS._components))
        runpy.run_path(str(example), run_name="__main__")
    capsys.readouterr()  # the training's log
    plugins = f"--plugin {example} --plugin models/ppo-0.json"
    terms = "--suite details --feedback ppo-0,none --budget 0.01 --limit 120 --metric cost"
    learned, one_round = cli(f"run --json {plugins} {terms}").results
    assert value(learned) > value(one_round) + 20
    assert cli("submit runs --board board").code == cli("leaderboard board").code == 0
    assert "ppo-0" in Path("board/ranking.csv").read_text().splitlines()[1]
