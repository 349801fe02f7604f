"""Write the manual's generated pages from `--help`, the docstrings and the registry."""

import argparse
import html
import importlib
import inspect
import json
import re
import sys
from collections.abc import Iterator

from isqa_bench.cli.main import build_parser
from isqa_bench.training.config import default_config
from isqa_bench_registry.component import Component
from isqa_bench_registry.discovery import discover
from isqa_bench_registry.games import games_of, kinds
from isqa_bench_registry.loaded import is_built_in
from isqa_bench_registry.registries import registry

PUBLIC_MODULES = [
    "isqa_bench",
    *(
        f"isqa_bench.{name}"
        for name in "kit testing envs people boards group referential pictionary".split()
    ),
]
_LONGEST_DEFAULT = 60


def generated_pages() -> dict[str, str]:
    """Return the Markdown of each generated page, by its path under docs/."""
    pages = {"commands": _commands(), "api": _api(), "components": _components()}
    return {f"reference/{name}.md": "\n\n".join(blocks) + "\n" for name, blocks in pages.items()}


def command_parsers() -> dict[str, argparse.ArgumentParser]:
    """Return the parser of each command."""
    discover()
    [commands] = [action for action in build_parser()._actions if action.dest == "command"]
    assert isinstance(commands.choices, dict)
    return commands.choices


def _commands() -> Iterator[str]:
    yield "# Commands"
    yield "This page shows the output of `isqa-bench COMMAND --help` for every command."
    for name, parser in command_parsers().items():
        parser.formatter_class = lambda prog: argparse.HelpFormatter(prog, width=78)
        yield f"## {name}"
        yield html.escape(parser.description or "", quote=False)
        parser.description = None
        # Recent versions of Python colour the help when they write to a terminal.
        plain = re.sub(r"\x1b\[[\d;]*m", "", parser.format_help())
        yield f"```text\n{plain}```"


def public_names(module_name: str) -> dict[str, str]:
    """Return each public name of a module, with the dotted path at which it is defined."""
    module = importlib.import_module(module_name)
    values = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    return {
        name: _definition(name, value)
        for name, value in values.items()
        if not inspect.ismodule(value)
    }


def _definition(name: str, value: object) -> str:
    if inspect.isclass(value) or inspect.isroutine(value):
        return f"{value.__module__}.{value.__qualname__}"
    # A constant does not know its module, so look for the one that assigns it.
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("isqa_bench") and vars(module).get(name) is value:
            if re.search(rf"^{name}\b.* = ", inspect.getsource(module), re.MULTILINE):
                return f"{module_name}.{name}"
    raise LookupError(f"The public name {name} needs an assignment on a line of its own.")


def _api() -> Iterator[str]:
    yield "---\nsearch: {boost: 0.3}\n---"  # A search lists the hand-written pages first.
    yield "# Python API"
    yield "These are all the public names. Import each from the module under which it is listed."
    described: dict[str, str] = {}
    for module_name in PUBLIC_MODULES:
        yield f"## {module_name}"
        yield (inspect.getdoc(importlib.import_module(module_name)) or "").partition("\n\n")[0]
        for name, path in public_names(module_name).items():
            if path in described:
                yield f"### `{name}`\n\nThis is [`{described[path]}`](#{path})."
            else:
                described[path] = f"{module_name}.{name}"
                yield f"::: {path}\n    options: {{heading: {name}, toc_label: {name}}}"


def _components() -> Iterator[str]:
    yield "# Components"
    yield (
        "These are the built-in components, which `isqa-bench list --all` also prints. Change an "
        "option with `--set NAME.OPTION=VALUE`, or a recipe's with `--set OPTION=VALUE`. The "
        "options are shown with their defaults."
    )
    discover()
    for kind in kinds():
        components = map(registry(kind).component, registry(kind).names())
        if built_in := list(filter(is_built_in, components)):
            yield "## " + ("Suites" if kind == "dataset" else f"{kind.capitalize()}s")
            for component in built_in:
                yield from _component(component)


def _component(component: Component) -> Iterator[str]:
    yield f"### `{component.name}`"
    untrained = "Untrained. " if "training" in component.requires else ""
    yield untrained + html.escape(component.summary, quote=False)
    facts = []
    if component.kind not in ("game", "recipe"):
        facts.append("Games: " + ", ".join(games_of(component)) + ".")
    fixed = component.weights.trained_for if component.weights else ()
    params = default_config(component) if component.kind == "recipe" else component.params
    options = [_option(name, value) for name, value in params.items() if name not in fixed]
    if options:
        facts.append("Options: " + ", ".join(options) + ".")
    yield " ".join(facts)


def _option(name: str, value: object) -> str:
    default = value if isinstance(value, str) else json.dumps(value, default=str)
    return f"`{name}={default}`" if len(default) <= _LONGEST_DEFAULT else f"`{name}`"
