"""Reading mmengine config files.

`Config.fromfile` refuses a byte order mark and a suffix in capitals, and misreads YAML. So each
file is parsed here, and mmengine's own steps fill in its `{{...}}` and merge it into its bases.
"""

import ast
import traceback
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FunctionType, ModuleType
from typing import Any

from mmengine.config import Config, ConfigDict, config
from mmengine.config.utils import RemoveAssignFromAST
from mmengine.utils import import_modules_from_strings

from isqa_bench_registry.errors import InputError, describe
from isqa_bench_registry.words import plain

from .documents import read_json, read_yaml

_BASE = "_base_"
_READERS = {".yaml": read_yaml, ".yml": read_yaml, ".json": read_json}


def mend_config_reader() -> None:
    """A base such as "mmdet::..." is sought through `pkg_resources`, which setuptools dropped."""
    config.is_installed, config.get_installed_path = find_spec, _folder


def read_config(path: str | Path) -> dict[str, Any]:
    """The keys of a .py, .yaml or .json config, with its bases. Reading one runs its code.

    Imports, functions and names that start with an underscore are the file's own, and left out.
    Values are as they were written, for `values.convert` to give them their types.
    """
    mend_config_reader()
    return {
        key: value
        for key, value in ConfigDict(_read(Path(path), ())).to_dict().items()
        if not (key.startswith("_") or key == "custom_imports" or isinstance(value, type))
    }


def read_model_config(path: str | Path) -> Config:
    """An MMDetection config, in either of mmengine's styles."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, Path(path).name)
        copy.write_text(Path(path).read_text("utf-8-sig"), "utf-8")
        is_lazy = Config._is_lazy_import(str(copy))
    return Config.fromfile(str(path)) if is_lazy else Config(plain(read_config(path)))


def _read(path: Path, heirs: tuple[Path, ...]) -> dict[str, Any]:
    """`heirs` are the files that have this one among their bases."""
    if not path.is_file():
        raise InputError(f"{path}: no such config file.")
    try:
        if path.resolve() in heirs:
            raise InputError("it is its own base.")
        found = _with_bases(path, (*heirs, path.resolve()))
        if not heirs and found.get("custom_imports"):
            import_modules_from_strings(**plain(found["custom_imports"]))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from error
    except (Exception, SystemExit) as error:  # whatever the file's own code raises
        frames = traceback.extract_tb(error.__traceback__)
        own = [f"line {each.lineno}: " for each in frames if each.filename == str(path.absolute())]
        cause = f"not an mmengine config ({describe(error)[:300]})."
        raise InputError(f"{path}: {''.join(own[-1:])}{cause}") from error
    return found


def _with_bases(path: Path, heirs: tuple[Path, ...]) -> dict[str, Any]:
    suffix = path.suffix.lower()
    if suffix not in (".py", *_READERS):
        raise InputError("a config's name ends in .py, .yaml, .yml or .json.")
    text, slots = _filled_in(path)
    if suffix == ".py" and (text.strip() or len(heirs) > 1):
        tree = ast.parse(text, path)
        base = _merged(_bases_in(tree), path, heirs)
        own = _run(tree, path, base)
    else:
        own = _keys(_READERS[suffix](text) if text.strip() else None)
        base = _merged(own.pop(_BASE, []), path, heirs)
    own = Config._substitute_base_vars(own, slots, base)
    merged: dict[str, Any] = Config._merge_a_into_b(own, base)
    return merged


def _filled_in(path: Path) -> tuple[str, dict[str, str]]:
    """The text with its `{{...}}` filled in, and the stand-ins of those that name a base's key."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "config")
        Config._substitute_predefined_vars(str(path.absolute()), copy)
        Config._substitute_env_variables(copy, copy)
        slots = Config._pre_substitute_base_vars(copy, copy)
        return copy.read_text("utf-8-sig"), slots


def _keys(document: object) -> dict[str, Any]:
    if not isinstance(document, dict):
        found = "is empty" if document is None else f"holds only {repr(document)[:40]}"
        raise InputError(f"it {found}, where keys and their values are expected.")
    return {str(key): value for key, value in document.items()}


def _bases_in(tree: ast.Module) -> object:
    for line in tree.body:
        match line:
            case ast.Assign(targets=[ast.Name(id="_base_")]):
                return eval(compile(ast.Expression(line.value), _BASE, "eval"), {})
    return []


def _merged(names: object, path: Path, heirs: tuple[Path, ...]) -> ConfigDict:
    merged = ConfigDict()
    for name in names if isinstance(names, list) else [names]:
        file, scope = Config._get_cfg_path(str(name), str(path))
        base = _read(Path(file), heirs)
        if shared := merged.keys() & base.keys():
            raise InputError(f"two of its bases give {min(shared)}.")
        merged.update(Config._dict_to_config_dict(base, scope))
    return merged


def _run(tree: ast.Module, path: Path, base: ConfigDict) -> dict[str, Any]:
    names: dict[str, Any] = {_BASE: base}
    exec(compile(RemoveAssignFromAST(_BASE).visit(tree), path.absolute(), "exec"), names)
    return {
        key: value
        for key, value in names.items()
        if not (
            key == _BASE or key.startswith("__") or isinstance(value, ModuleType | FunctionType)
        )
    }


def _folder(package: str) -> str:
    spec = find_spec(package)
    assert spec and spec.origin
    return str(Path(spec.origin).parent)
