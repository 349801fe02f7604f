"""`isqa_bench.build`, which makes one component for use in your own code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from isqa_bench_registry.discovery import load_plugins
from isqa_bench_registry.errors import unknown
from isqa_bench_registry.games import kinds

from ..interfaces.suite import Source
from ..runner.choices import pick_one
from ..runner.options import as_list
from ..runner.suites import open_suite


def build(
    kind: str,
    name: str,
    /,
    *,
    device: str = "cpu",
    plugin: str | Path | Sequence[str | Path] | None = None,
    **params: Any,
) -> Any:
    """Build an agent, a detector, a metric or a suite by name, with its weights loaded.

        sender = isqa_bench.build("sender", "prageo")
        feedback = isqa_bench.build("feedback", "attention", boxes=3)
        suite = isqa_bench.build("suite", "scenes", source=Source(split="dev"))

    An agent that is a `torch.nn.Module` is returned in eval mode.

    Args:
        kind: A seat of any game, such as "sender", or "detector", "metric" or "suite".
        name: The component's name, as `isqa-bench list` shows it.
        device: The device to load it on.
        plugin: The `.py` plugins and `.json` presets to load first.
        **params: The component's parameters. A suite also takes `source`, a `Source` that holds
            its data, split and seed.
    """
    load_plugins(as_list(plugin))
    if kind in ("suite", "dataset"):
        source = params.pop("source", Source())
        return open_suite(pick_one("dataset", {"type": name, **params}), source)
    if kind not in (known := kinds().keys() - {"recipe", "game"}):
        raise unknown("kind", kind, known)

    from ..runner.devices import choose_device
    from ..runner.loading import load_agent

    return load_agent(pick_one(kind, {"type": name, **params}), choose_device(device))
