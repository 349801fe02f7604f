import shutil

import huggingface_hub
import pytest
import torch
from safetensors.torch import save_file

from helpers import skip_if_unavailable, value
from isqa_bench_plugins.common.encoders import Clip, Dinov2, Encoding, distance
from isqa_bench_plugins.common.models import BLIP, CLIP, DINOV2
from isqa_bench_registry import pretrained


@pytest.fixture
def hub_lacks(monkeypatch):
    """Makes the named models absent from the hub and its cache."""
    probe, cached = huggingface_hub.get_hf_file_metadata, pretrained.cached

    def remove(*names):
        def refuse(url, **options):
            if any(name in url for name in names):
                raise ConnectionError("no route")
            return probe(url, **options)

        monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", refuse)
        monkeypatch.setattr(
            pretrained,
            "cached",
            lambda name, files: None if name.startswith(names) else cached(name, files),
        )

    return remove


@pytest.fixture(scope="module")
def dinov2():
    with skip_if_unavailable():
        return Dinov2(DINOV2, "weights")


def test_eq_3_against_a_case_worked_on_paper():
    # Layers: (1 + 9) / 2 and 4. The embeddings' cosine is 0.6. The second drawing is its reference.
    sketch = Encoding(
        [torch.tensor([[1.0, 3], [5, 5]]), torch.tensor([[[2.0]], [[7]]])],
        torch.tensor([[3.0, 4], [1, 1]]),
    )
    reference = Encoding(
        [torch.tensor([[0.0, 0], [5, 5]]), torch.tensor([[[0.0]], [[7]]])],
        torch.tensor([[1.0, 0], [2, 2]]),
    )
    assert distance(sketch, reference).tolist() == pytest.approx([5 + 4 + 0.4, 0], abs=1e-6)


@pytest.mark.slow
@torch.no_grad()
def test_clip_reads_blocks_2_5_8_and_11_of_the_quickgelu_model(clip_file):
    import open_clip

    file, model = clip_file
    outputs = []
    hooks = [
        model.visual.transformer.resblocks[block].register_forward_hook(
            lambda module, inputs, output: outputs.append(output)
        )
        for block in (2, 5, 8, 11)
    ]
    canvas = torch.rand(2, 1, 224, 224)
    mean, std = (
        torch.tensor(each).view(3, 1, 1)
        for each in (open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD)
    )
    embedding = model.encode_image((canvas - mean) / std)
    for hook in hooks:
        hook.remove()
    found = Clip(str(file), "weights")(canvas)
    torch.testing.assert_close([*found.layers, found.embedding], [*outputs, embedding])


@pytest.mark.slow
def test_clip_distance_from_a_local_file_needs_no_hub_and_no_fallback(toy, clip_file, hub_lacks):
    hub_lacks(CLIP, DINOV2)
    command = "--metric clip-distance --feedback none --budget 0.02,1 --limit 2 --set"
    sparse, whole = toy(command, f"clip-distance.weights={clip_file[0]}").results
    assert list(whole["metrics"]) == ["accuracy", "cost", "bits", "clip-distance"]
    assert value(whole, "clip-distance") < 1e-3 < value(sparse, "clip-distance")


@pytest.mark.slow
def test_without_clip_dinov2_is_reported_under_its_own_name(toy, hub_lacks, dinov2):
    hub_lacks(CLIP)
    command = "--metric clip-distance --budget 0.01,0.2 --set dinov2-distance.subsample=4"
    sparse, dense = toy(command).results
    assert value(dense, "clip-distance") is None
    assert "--set clip-distance.weights=PATH" in dense["metrics"]["clip-distance"]["reason"]
    assert 0 < value(dense, "dinov2-distance") < value(sparse, "dinov2-distance")
    assert dense["metrics"]["dinov2-distance"]["n"] == 4


def test_with_neither_judge_the_run_ends_with_accuracy_and_cost(toy, hub_lacks):
    hub_lacks(CLIP, DINOV2)
    [row] = toy("--metric clip-distance").results
    nulls = {name for name, score in row["metrics"].items() if score["value"] is None}
    assert nulls == {"clip-distance", "dinov2-distance"} and len(row["metrics"]) == 7


def test_a_receiver_that_cannot_be_had_fails_the_run_and_says_what_to_fetch(toy, hub_lacks):
    hub_lacks(BLIP)
    outcome = toy("--receiver blip")
    assert outcome.code == 1
    assert BLIP in outcome.error and "--set receiver.weights=PATH" in outcome.error


@pytest.mark.slow
@pytest.mark.parametrize("content", ["page", "other tensors"])
def test_a_file_that_is_not_clip_is_refused(toy, write, content):
    file = write("clip.safetensors", "<html>Sign in</html>")
    if content == "other tensors":
        save_file({"visual.proj": torch.zeros(768, 512)}, file)
    outcome = toy("--metric clip-distance --set clip-distance.weights=clip.safetensors")
    assert outcome.code == 2 and "clip.safetensors: not CLIP" in outcome.error


def test_a_folder_with_tensors_missing_is_not_filled_at_random(toy, tmp_path, dinov2):
    dinov2.model.config.save_pretrained(tmp_path / "part")
    save_file({"layernorm.bias": torch.zeros(384)}, tmp_path / "part" / "model.safetensors")
    outcome = toy("--metric dinov2-distance --set dinov2-distance.weights=part")
    assert outcome.code == 2 and "part: lacks" in outcome.error


@pytest.mark.slow
def test_the_judges_of_one_model_encode_each_canvas_once(toy, clip_file, tmp_path, monkeypatch):
    shutil.copy(clip_file[0], "own.safetensors")
    encoded, forward = [], Clip.forward

    def counting(self, canvas):
        encoded.extend(each.numpy().tobytes() for each in canvas)
        return forward(self, canvas)

    monkeypatch.setattr(Clip, "forward", counting)
    command = "--metric clip-distance,recognition --limit 2 --budget 0.01,0.02 --fresh --set"
    settings = "metric.weights=own.safetensors", "recognition.lineup=3"
    assert toy(command, *settings).results and len(encoded) == len(set(encoded)) > 3
    (tmp_path / "own.safetensors").write_text("<html>Sign in</html>")
    assert "not CLIP" in toy(command, *settings).error
