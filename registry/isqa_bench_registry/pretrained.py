"""Loading pretrained models from a local folder, the hub's cache or the Hugging Face hub.

A hub name is OWNER/NAME, or OWNER/NAME@REVISION with a commit, a tag or a branch. Without a
revision, a model in `PINS` is loaded at its pinned commit, and any other at `main`.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError, Unavailable
from .hub import cached_file, cause_of, download, megabytes, metadata, snapshot_of

log = logging.getLogger("isqa_bench")

# The commit of every hub model that a built-in component names. A new commit changes what those
# components compute, so give each of them a new version with it.
PINS = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "HuggingFaceTB/SmolVLM-256M-Instruct": "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    "lllyasviel/Annotators": "982e7edaec38759d914a963c48c4726685de7d96",
    "Salesforce/blip-vqa-base": "787b3d35d57e49572baabd22884b3d5a05acf072",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
    "timm/ViT-B-16-SigLIP": "41f575766f40e752fdd1383e9565b7f02388c1c4",
    "timm/vit_base_patch32_clip_224.openai": "a6f597a30f7b82c51704746581f9a4e41421e878",
    "timm/vit_large_patch14_clip_336.openai": "81e38efc4637de5023b10e75a7f9bd1c6fa6b010",
}

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+(@\w[\w.-]*)?")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_CHECKPOINT_SUFFIXES = {".safetensors", ".bin", ".pt", ".pth"}

# The last answers of `commit_of`. A judge may be loaded hours after its commit went into a key.
_resolved_commits: dict[tuple[Path, str], str] = {}


def pretrained(source: str, files: Sequence[str], setting: str) -> Path:
    """Return the folder that holds a model's files, downloading them if necessary.

    A cached model costs no request. All files are of one commit, which names the folder.

    Args:
        source: A local folder, or a name on the hub.
        files: The files that are needed.
        setting: The `--set` key by which a user can give a local copy, for error messages.
    """
    if folder := local_copy(source):
        if folder.is_file():
            raise InputError(f"{source}: give {setting} the folder with {', '.join(files)}.")
        if missing := [file for file in files if not (folder / file).is_file()]:
            raise InputError(f"{source}: this model folder lacks {', '.join(missing)}.")
        return folder
    repository, revision = _split_name(source)
    cache = _cache_folder(repository)
    commit = _resolved_commits.get((cache, revision)) or _resolve(source, files, setting)
    if folder := cached(f"{repository}@{commit}", files):
        return folder
    size = size_on_hub(f"{repository}@{commit}", files, setting)  # fails at once when offline
    log.info("Downloading %s (%s) from huggingface.co.", source, megabytes(size))
    with _requesting(source, files, setting):
        for file in files:
            download(repository, file, commit)
        if revision != commit:  # huggingface_hub records this only when it is given the branch
            (cache / "refs").mkdir(exist_ok=True)
            (cache / "refs" / revision).write_text(commit, encoding="ascii")
    return cache / "snapshots" / commit


def local_copy(source: object) -> Path | None:
    """Return the path that a source names, or None for a hub name. A mistyped path is an error."""
    path = Path(str(source)).expanduser()
    if path.exists():
        return path
    if not _HUB_NAME.fullmatch(str(source)) or path.suffix in _CHECKPOINT_SUFFIXES:
        raise InputError(f"{source}: no such file or folder, and not a name on the hub.")
    return None


def commit_of(source: str, files: Sequence[str]) -> str | None:
    """Return the commit that `pretrained` will load: the pinned, the cached or else the hub's.

    Return None for a local path, and for a model that is unavailable.
    """
    if Path(str(source)).expanduser().exists() or not _HUB_NAME.fullmatch(str(source)):
        return None
    repository, revision = _split_name(source)
    if _COMMIT.fullmatch(revision):
        return revision
    try:
        commit = _resolve(source, files, "")
    except Unavailable:
        return None
    _resolved_commits[_cache_folder(repository), revision] = commit
    return commit


def cached(source: str, files: Sequence[str]) -> Path | None:
    """Return the cache's folder for a hub name, if it holds all the files."""
    repository, revision = _split_name(source)
    folder = None
    for file in files:
        if not (path := cached_file(repository, file, revision)):
            return None
        folder = snapshot_of(path, file)
    return folder


def size_on_hub(source: str, files: Sequence[str], setting: str) -> int:
    """Return the total size of a hub model's files, in bytes."""
    repository, revision = _split_name(source)
    with _requesting(source, files, setting):
        return sum(metadata(repository, file, revision).size or 0 for file in files)


def _split_name(source: str) -> tuple[str, str]:
    """Return a hub name's repository and revision."""
    repository, _, revision = source.partition("@")
    return repository, revision or PINS.get(repository, "main")


def _cache_folder(repository: str) -> Path:
    """Return the model's folder in the cache, whose layout huggingface_hub documents."""
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, f"models--{repository.replace('/', '--')}")


def _resolve(source: str, files: Sequence[str], setting: str) -> str:
    """Return the commit for a hub name. Offline, that is the newest complete one in the cache."""
    repository, revision = _split_name(source)
    if _COMMIT.fullmatch(revision):
        return revision
    if folder := cached(source, files):
        return folder.name
    try:
        with _requesting(source, files, setting):
            return str(metadata(repository, files[0], revision).commit_hash)
    except Unavailable:
        # Any program that downloads one file of a later commit moves the cache's `main` to it.
        snapshots = _cache_folder(repository).glob("snapshots/*")
        complete = [path for path in snapshots if cached(f"{repository}@{path.name}", files)]
        if "@" in source or not complete:
            raise
    commit = max(complete, key=lambda path: path.stat().st_mtime).name
    log.warning("The hub cannot give %s, so its cached commit %s is used.", source, commit[:12])
    return commit


@contextmanager
def _requesting(source: str, files: Sequence[str], setting: str) -> Iterator[None]:
    """Turn a failed request into an `Unavailable` that says how to work offline."""
    try:
        yield
    except Exception as error:  # from huggingface_hub, its HTTP library or the system
        raise Unavailable(
            f"cannot download {source} from huggingface.co ({cause_of(error)}). Run `isqa-bench "
            f"fetch` where there is a network, or copy {', '.join(files)} from it and add "
            f"--set {setting}=PATH"
        ) from error
