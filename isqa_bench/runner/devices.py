"""Choosing a torch device, and controlling its precision and its memory errors."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from isqa_bench_registry.errors import InputError, IsqaError, describe, is_out_of_memory

log = logging.getLogger(__name__)


class OutOfMemory(IsqaError):
    """A device ran out of memory. No plugin is blamed for this."""


@contextmanager
def reporting_out_of_memory(advice: str) -> Iterator[None]:
    """Turn running out of memory inside the block into an `OutOfMemory` that ends in advice."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise OutOfMemory(f"out of device memory ({describe(error)[:200]}). {advice}") from error


@contextmanager
def exact_float32() -> Iterator[None]:
    """Disable TF32 inside the block. cuDNN uses it by default, which changes 1% of the answers.

    torch has two sets of switches for this, and raises an error if they disagree.
    """
    backends: Any = torch.backends  # its switches have no annotations
    cudnn, matmul = backends.cudnn, backends.cuda.matmul
    owners = backends, cudnn, cudnn.conv, cudnn.rnn, matmul, backends.mkldnn.matmul
    before = [owner.fp32_precision for owner in owners]
    *_, convolutions, _, products, on_cpu = before
    level = "medium" if on_cpu == "bf16" else "high" if products == "tf32" else "highest"

    def switch(allowed: bool, level: str, precisions: list[str]) -> None:
        cudnn.allow_tf32 = allowed
        torch.set_float32_matmul_precision(level)
        for owner, precision in zip(owners, precisions, strict=True):
            owner.fp32_precision = precision

    switch(False, "highest", ["none"] * len(owners))
    try:
        yield
    finally:
        switch(convolutions == "tf32", level, before)


def choose_device(name: str | None) -> torch.device:
    """Return the named device, or that in ISQA_BENCH_DEVICE, or else CUDA where there is one."""
    if not (name := name or os.environ.get("ISQA_BENCH_DEVICE")):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise InputError(f"--device {name}: give cpu, cuda or cuda:N.") from error
    if device.type == "cuda":
        if (device.index or 0) >= torch.cuda.device_count():
            raise InputError(f"--device {name}: torch finds no such GPU on this machine.")
    elif device.type != "cpu":
        log.warning("Using the CPU: %s lacks ops that the game needs.", device.type)
        return torch.device("cpu")
    return device


def has_fast_bfloat16(device: torch.device) -> bool:
    """Return whether the hardware supports bfloat16. Emulating it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if not hasattr(torch.cpu, "get_capabilities"):  # older torch
        return False
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
