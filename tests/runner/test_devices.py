"""What must hold on a GPU. Where there is none, its behaviour is emulated."""

import subprocess
import sys

import pytest
import torch
from torch.overrides import TorchFunctionMode

from isqa_bench import Drawing, kit, testing
from isqa_bench.kit import load_transformer

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


class DividingAsCudaDoes(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        if func.__name__ in ("div", "__truediv__") and not torch.is_tensor(args[1]):
            return args[0].float() * torch.tensor(1 / args[1])
        return func(*args, **(kwargs or {}))


def test_levels_round_alike_where_division_is_by_the_inverse():
    levels = torch.arange(256, dtype=torch.uint8)
    exact = levels / 255
    with DividingAsCudaDoes():
        assert not torch.equal(levels / 255, exact) and torch.equal(kit.from_levels(levels), exact)


@needs_cuda
def test_strokes_and_levels_repeat_on_cuda():
    points, levels = torch.rand(8, 200, 4, 2, device="cuda"), torch.arange(256, dtype=torch.uint8)
    first, *others = (kit.draw_strokes(points, (128, 128)) for _ in range(10))
    assert all(torch.equal(first, each) for each in others)
    assert torch.equal(kit.from_levels(levels.cuda()).cpu(), levels / 255)


def test_a_check_has_tf32_off():
    allowed = set()

    class Watching:
        def draw(self, view):
            allowed.add(torch.backends.cudnn.allow_tf32)
            return Drawing(ink=torch.zeros_like(view.sent))

    testing.check(Watching)
    assert allowed == {False} and torch.backends.cudnn.allow_tf32


def test_a_model_that_was_saved_in_float16_is_loaded_in_float32(tmp_path):
    from transformers import BertConfig, BertModel

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "vocab_size": 9}
    BertModel(BertConfig(**sizes)).half().save_pretrained(tmp_path)
    assert {each.dtype for each in load_transformer(BertModel, tmp_path).parameters()} == {
        torch.float32
    }


SECOND_PROCESS = """
import os, torch
from mmengine import MMLogger
from isqa_bench.training.processes import joining

torch.cuda.is_available, torch.cuda.device_count = lambda: True, lambda: 1
os.environ.update(WORLD_SIZE="1", RANK="0", LOCAL_RANK="1")
os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT="0")
with joining("cpu"):
    MMLogger.get_instance("second")
"""


@pytest.mark.slow
def test_more_cpu_processes_than_gpus_can_log():
    done = subprocess.run([sys.executable, "-c", SECOND_PROCESS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
