"""Hub models stay what they were when `main` moves, and outlast a busy hub."""

import re
from pathlib import Path

import huggingface_hub
import pytest

import isqa_bench_plugins
from isqa_bench_plugins.common import models
from isqa_bench_registry.errors import Unavailable
from isqa_bench_registry.pretrained import PINS, commit_of, pretrained

NAME, FILES = "lab/models", ["config.txt", "weights.txt"]
OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture(autouse=True)
def files(write):
    for name in FILES:
        write(f"models/{name}", f"old {name}")


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the hub's client would have slept."""
    asked = []
    monkeypatch.setattr("time.sleep", asked.append)
    return asked


def move(hub):
    hub.move_main(NEW)
    for name in FILES:
        (hub.folder / name).write_text(f"new {name}")


def loaded(source=NAME):
    folder = pretrained(source, FILES, "mine.model")
    [age] = {(folder / name).read_text().split()[0] for name in FILES}
    return age


def test_every_model_that_a_built_in_names_is_pinned():
    named = {each for each in vars(models).values() if re.fullmatch(r"[\w-]+/[\w.-]+", str(each))}
    for file in Path(isqa_bench_plugins.__file__).parent.rglob("*.py"):
        named.update(
            re.findall(r'(?:weights|model)"?(?: =|:) "([\w-]+/[\w.-]+)"', file.read_text())
        )
    assert named == set(PINS)
    assert all(commit_of(name, FILES) == commit for name, commit in PINS.items())


def test_a_pinned_model_does_not_follow_main(hub, monkeypatch):
    monkeypatch.setitem(PINS, NAME, OLD)
    move(hub)
    assert commit_of(NAME, FILES) == OLD and not hub.requests
    assert loaded() == "old"
    assert (commit_of(f"{NAME}@main", FILES), loaded(f"{NAME}@main")) == (NEW, "new")
    hub.__exit__()
    assert loaded() == "old"


def test_a_name_can_carry_its_own_pin(hub):
    move(hub)
    assert (commit_of(f"{NAME}@{OLD}", FILES), loaded(f"{NAME}@{OLD}")) == (OLD, "old")
    assert loaded() == "new"
    with pytest.raises(Unavailable, match=f"{NAME}@{'c' * 40} .*status 404"):
        loaded(f"{NAME}@{'c' * 40}")


def test_the_commit_that_was_given_for_a_key_is_the_one_that_loads(hub):
    assert commit_of(NAME, FILES) == OLD
    move(hub)
    assert loaded() == "old"
    hub.requests.clear()
    assert (commit_of(NAME, FILES), loaded(), hub.requests) == (OLD, "old", [])
    for name in FILES:
        huggingface_hub.hf_hub_download(NAME, name)
    assert (commit_of(NAME, FILES), loaded()) == (NEW, "new")


def test_a_local_path_and_an_absent_model_have_no_commit(hub):
    assert [commit_of(each, FILES) for each in ("models", "./modles", "lab/other")] == [None] * 3


@pytest.mark.parametrize("pinned", [False, True])
def test_a_cache_filled_from_main_serves_offline_after_main_has_moved(hub, monkeypatch, pinned):
    if pinned:
        monkeypatch.setitem(PINS, NAME, OLD)
    for name in FILES:
        huggingface_hub.hf_hub_download(NAME, name)
    move(hub)
    huggingface_hub.hf_hub_download(NAME, FILES[0])  # as any other program might
    hub.__exit__()
    assert (loaded(), commit_of(NAME, FILES)) == ("old", OLD)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("request_number", range(1, 8))
def test_any_one_request_may_find_the_hub_busy(hub, waits, status, request_number):
    hub.troubles = {request_number: status}
    assert loaded() == "old" and len(hub.requests) >= 8


def test_a_cut_connection_and_several_refusals_are_outlasted(hub, waits):
    hub.troubles = {1: None, 2: 503, 3: 429}
    assert loaded() == "old" and len(waits) == 2


def test_a_hub_that_stays_busy_is_given_up_with_its_status(hub, waits):
    hub.troubles = dict.fromkeys(range(99), 503)
    with pytest.raises(Unavailable, match="status 503"):
        loaded()
    assert 0 < sum(waits) < 60


def test_an_absent_model_and_no_network_fail_without_waiting(hub, waits):
    with pytest.raises(Unavailable, match="status 404"):
        loaded("lab/other")
    hub.__exit__()
    with pytest.raises(Unavailable, match=r"--set mine\.model=PATH"):
        loaded()
    assert (len(hub.requests), waits) == (1, [])
