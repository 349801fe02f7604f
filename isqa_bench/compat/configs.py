"""Reading mmengine config files.

A base such as "mmdet::..." is found through `pkg_resources`, which setuptools no longer ships.
And mmengine refuses the byte order mark that Windows editors write.
"""

from importlib.util import find_spec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import IO, Any

from mmengine.config import Config, config

from isqa_bench_registry.errors import InputError, describe


def mend_config_reader() -> None:
    config.is_installed, config.get_installed_path, config.open = find_spec, _folder, _open


def read_config(path: str | Path) -> dict[str, Any]:
    """The keys of a .py, .yaml or .json config, with its bases. Reading one runs its code.

    Imports, functions and names that start with an underscore are the file's own, and left out.
    """
    if not Path(path).is_file():
        raise InputError(f"{path}: no such config file.")
    mend_config_reader()
    try:
        found = Config.fromfile(str(path), lazy_import=False).to_dict()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it or a base is not UTF-8 text. Save it as UTF-8.") from error
    except Exception as error:  # whatever the file's own code raises
        raise InputError(f"{path}: not an mmengine config ({describe(error)[:300]}).") from error
    return {
        key: value
        for key, value in found.items()
        if not (str(key).startswith("_") or key == "custom_imports")
        and not isinstance(value, type | ModuleType | FunctionType)
    }


def _open(file: str, mode: str = "r", encoding: str | None = None) -> IO[Any]:
    return open(file, mode, encoding="utf-8-sig" if mode == "r" else encoding)


def _folder(package: str) -> str:
    spec = find_spec(package)
    assert spec and spec.origin
    return str(Path(spec.origin).parent)
