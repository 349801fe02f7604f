"""`vlm` in every role, with SmolVLM loaded in this process."""

import pytest
from PIL import Image

import isqa_bench
from helpers import skip_if_unavailable, value
from isqa_bench import kit
from isqa_bench_plugins.common.models import SMOLVLM

pytestmark = pytest.mark.slow

PICTIONARY = "--suite pictionary --decider fixed --set rules.seconds=11"
TEAMS = {
    "sender": "--feedback none --budget 0.1",
    "receiver": "--sender edges --feedback none --budget 0.1",
    "feedback": "--sender edges --budget 0.1",
    "picker": "--suite referential --sender fitted-lines --candidates 2",
    "drawer": f"{PICTIONARY} drawer.attempts=1 --guesser random",
    "guesser": f"{PICTIONARY} --drawer icons",
}


@pytest.fixture(autouse=True)
def weights():
    with skip_if_unavailable():
        kit.pretrained(SMOLVLM, ["config.json"], "")


@pytest.mark.parametrize("role", TEAMS)
def test_each_role_makes_a_request(cli, role):
    options = f"{TEAMS[role]} --{role} vlm --limit 1 --metric invalid --set vlm.max_tokens=8"
    [row] = cli(f"run --json {options}").results
    entries = isqa_bench.load_run(row["run"]).transcripts()
    assert set(entries["role"]) == {role} and entries["text"].all()
    assert value(row, "tokens") > 8 and "usd" not in row["metrics"]


def test_a_batch_gives_the_replies_of_single_prompts_and_sees_its_images():
    model = kit.ChatModel(SMOLVLM, max_tokens=12)
    prompts = [
        [Image.new("RGB", (64, 64), "red"), "What colour is this? Answer in one word."],
        [Image.new("RGB", (64, 64), "blue"), "Name the colour of this image. Answer in one word."],
        "Count from 1 to 100, with commas between the numbers.",
    ]
    together = model.ask(prompts, kit.read_phrase)
    assert [reply.text for reply in together] == [model.ask([one])[0].text for one in prompts]
    assert [reply.value for reply in together[:2]] == ["red", "blue"]
    assert together[2].invalid == "truncated"
