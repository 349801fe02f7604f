"""Reading mmengine config files, in Python, YAML or JSON.

`Config.fromfile` refuses a byte order mark and a suffix in capitals. Its YAML and JSON readers take
`10:30` for 630, `010` for 8 and `3.10` for 3.1, and keep the last of two equal keys. So each file
is parsed here, where an ambiguous value stays a `Word` and a repeated key is an error. mmengine's
own steps then substitute its `{{...}}` variables and merge it into its bases.
"""

import ast
import json
import traceback
from collections import Counter
from collections.abc import Hashable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FunctionType, ModuleType
from typing import Any

import yaml
from mmengine.config import Config, ConfigDict, config
from mmengine.config.utils import RemoveAssignFromAST
from mmengine.utils import import_modules_from_strings

from isqa_bench_registry.errors import InputError, describe
from isqa_bench_registry.values import Unquoted, as_key, read_scalar, to_python

_BASE = "_base_"
_YAML_TAG = "tag:yaml.org,2002:"


def read_config(path: str | Path) -> dict[str, Any]:
    """Return the keys of a .py, .yaml or .json config and its bases. This runs a .py file's code.

    Imports, functions and names that start with an underscore are private to the file, and are
    left out. Values are as they were written, for `values.convert` to give them their types.
    """
    patch_package_lookup()
    return {
        key: value
        for key, value in ConfigDict(_read(Path(path), ())).to_dict().items()
        if not (key.startswith("_") or key == "custom_imports" or isinstance(value, type))
    }


def read_model_config(path: str | Path) -> Config:
    """Read an MMDetection config, in either of mmengine's styles."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, Path(path).name)
        copy.write_text(Path(path).read_text("utf-8-sig"), "utf-8")
        is_lazy = Config._is_lazy_import(str(copy))
    return Config.fromfile(str(path)) if is_lazy else Config(to_python(read_config(path)))


def patch_package_lookup() -> None:
    """Let mmengine find a base like "mmdet::..." without setuptools' removed `pkg_resources`."""
    config.is_installed, config.get_installed_path = find_spec, _package_folder


def _package_folder(package: str) -> str:
    spec = find_spec(package)
    assert spec and spec.origin
    return str(Path(spec.origin).parent)


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, object]:
    """Read one file, and name it in any error. `children` are the files that inherit from it."""
    if not path.is_file():
        raise InputError(f"{path}: no such config file.")
    try:
        if path.resolve() in children:
            raise InputError("it is its own base.")
        values = _read_with_bases(path, (*children, path.resolve()))
        if not children and values.get("custom_imports"):
            import_modules_from_strings(**to_python(values["custom_imports"]))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from error
    except (Exception, SystemExit) as error:  # The file's own code may raise anything.
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path.absolute())]
        where = f"{path}: line {lines[-1]}" if lines else path
        raise InputError(f"{where}: not an mmengine config ({describe(error)[:300]}).") from error
    return values


def _read_with_bases(path: Path, chain: tuple[Path, ...]) -> dict[str, object]:
    """Merge a file into its bases. `chain` holds the files being read, ending with this one."""
    suffix = path.suffix.lower()
    if suffix not in (".py", ".yaml", ".yml", ".json"):
        raise InputError("a config's name ends in .py, .yaml, .yml or .json.")
    text, placeholders = _substitute_variables(path)
    is_base = len(chain) > 1
    if suffix == ".py" and (text.strip() or is_base):
        tree = ast.parse(text, path)
        base = _merge_bases(_base_names(tree), path, chain)
        values = _execute(tree, path, base)
    else:
        parse = _parse_json if suffix == ".json" else _parse_yaml
        values = _as_mapping(parse(text) if text.strip() else None)
        base = _merge_bases(values.pop(_BASE, []), path, chain)
    values = Config._substitute_base_vars(values, placeholders, base)
    merged: dict[str, object] = Config._merge_a_into_b(values, base)
    return merged


def _substitute_variables(path: Path) -> tuple[str, dict[str, str]]:
    """Return the text with `{{...}}` filled in, and the placeholders for its bases' keys."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "config")
        Config._substitute_predefined_vars(str(path.absolute()), copy)
        Config._substitute_env_variables(copy, copy)
        placeholders = Config._pre_substitute_base_vars(copy, copy)
        return copy.read_text("utf-8-sig"), placeholders


def _base_names(tree: ast.Module) -> object:
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id="_base_")]):
                return eval(compile(ast.Expression(statement.value), _BASE, "eval"), {})
    return []


def _merge_bases(names: object, path: Path, chain: tuple[Path, ...]) -> ConfigDict:
    merged = ConfigDict()
    for name in names if isinstance(names, list) else [names]:
        file, scope = Config._get_cfg_path(str(name), str(path))
        base = _read(Path(file), chain)
        if shared := merged.keys() & base.keys():
            raise InputError(f"two of its bases give {min(shared)}.")
        merged.update(Config._dict_to_config_dict(base, scope))
    return merged


def _execute(tree: ast.Module, path: Path, base: ConfigDict) -> dict[str, object]:
    """Run a Python config, and return the values that it defines."""
    names: dict[str, object] = {_BASE: base}
    exec(compile(RemoveAssignFromAST(_BASE).visit(tree), path.absolute(), "exec"), names)
    return {
        key: value
        for key, value in names.items()
        if not (
            key == _BASE or key.startswith("__") or isinstance(value, ModuleType | FunctionType)
        )
    }


def _as_mapping(document: object) -> dict[str, object]:
    if not isinstance(document, dict):
        problem = "is empty" if document is None else f"holds only {repr(document)[:40]}"
        raise InputError(f"it {problem}, where keys and their values are expected.")
    return {str(key): value for key, value in document.items()}


class _YamlLoader(yaml.SafeLoader):
    """Keeps unquoted scalars as they were written, and refuses a repeated key."""

    def resolve(self, kind: type[yaml.Node], value: str, implicit: tuple[bool, bool]) -> str:
        tag: str = super().resolve(kind, value, implicit)
        is_bare = kind is yaml.ScalarNode and implicit[0]
        return "!word" if is_bare and tag not in (f"{_YAML_TAG}null", f"{_YAML_TAG}merge") else tag

    def compose_mapping_node(self, anchor: dict[object, yaml.Node]) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                cause = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=cause, problem_mark=key.start_mark)
            seen.add(key.value)
        return node

    def construct_mapping(
        self, node: yaml.MappingNode, deep: bool = False
    ) -> dict[Hashable, object]:
        return {as_key(key): value for key, value in super().construct_mapping(node, deep).items()}

    def construct_word(self, node: yaml.ScalarNode) -> Unquoted | str:
        meaning = self.bool_values.get(node.value.lower())
        return read_scalar(node.value) if meaning is None else Unquoted(node.value, meaning)

    def construct_tuple(self, node: yaml.SequenceNode) -> tuple[object, ...]:
        return tuple(self.construct_sequence(node, deep=True))


_YamlLoader.add_constructor("!word", _YamlLoader.construct_word)
# mmengine dumps a tuple with this tag.
_YamlLoader.add_constructor(f"{_YAML_TAG}python/tuple", _YamlLoader.construct_tuple)


def _parse_yaml(text: str) -> object:
    try:
        return yaml.load(text, _YamlLoader)
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise InputError(f"{place}{cause}.") from error


def _parse_json(text: str) -> object:
    try:
        return json.loads(text, parse_float=read_scalar, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: not JSON ({error.msg}).") from error


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"{key} is given twice.")
    return dict(pairs)
