"""No module imports one that leads back to it, not even within a function."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import isqa_bench
import isqa_bench_plugins
import isqa_bench_registry


def imports(node, package):
    if isinstance(node, ast.ImportFrom):
        base = resolve_name("." * node.level + (node.module or ""), package)
        yield from ((f"{base}.{each.name}", base) for each in node.names)
    elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    for child in ast.iter_child_nodes(node):
        yield from imports(child, package)


def test_there_is_no_circle_of_imports():
    files = {}
    for package in (isqa_bench, isqa_bench_plugins, isqa_bench_registry):
        root = Path(package.__file__).parent
        for file in root.rglob("*.py"):
            parts = file.relative_to(root.parent).with_suffix("").parts
            files[".".join(parts).removesuffix(".__init__")] = file, ".".join(parts[:-1])
    graph = {
        name: {
            module if module in files else base
            for module, base in imports(ast.parse(file.read_bytes()), package)
        }
        for name, (file, package) in files.items()
    }
    order = list(TopologicalSorter(graph).static_order())  # which raises at a circle
    assert order.index("isqa_bench.interfaces.game") < order.index("isqa_bench.games.isqa.spec")
