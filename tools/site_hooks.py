"""MkDocs hooks that add the generated pages, and the files outside docs/ that the manual links to.

A link such as ../examples/README.md works on GitHub as it is. On the site it leads to a copy of
that file under repository/. The leaderboards have HTML pages of their own, which are copied whole.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from site_reference import generated_pages

_ROOT = Path(__file__).resolve().parents[1]
_DOCS, _BOARDS = _ROOT / "docs", _ROOT / "leaderboards"
# Code is matched first, so that what only looks like a link inside it is left alone.
_CODE_OR_LINK = re.compile(r"(?s:```.*?```)|`[^`\n]*`|\]\((?!\w+:)(?P<path>[^)#\s]+)")
_SOURCE_SUFFIXES = {".py", ".pyi", ".toml", ".yaml", ".yml", ".txt", ".ini", ""}
_NOT_SEARCHED = "---\nsearch: {exclude: true}\n---\n"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the files, and point every relative link at its target's place on the site."""
    pending = [(_DOCS / file.src_uri, file) for file in files.documentation_pages()]
    for uri, text in generated_pages().items():
        files.append(File.generated(config, uri, content=text))
    for path in _BOARDS.rglob("*.*"):
        if path.is_file() and path.suffix != ".md":
            files.append(File.generated(config, _site_uri(path), abs_src_path=str(path)))

    def relink(found: re.Match[str], source: Path, page: File) -> str:
        if not found["path"] or not (target := (source.parent / found["path"]).resolve()).exists():
            return found[0]  # MkDocs reports a broken link
        target = _page_for(target)
        uri = _site_uri(target)
        if files.get_file_from_path(uri) is None:
            if uri.endswith(".md"):
                copy = File.generated(config, uri, content=_NOT_SEARCHED + _as_markdown(target))
                pending.append((target, copy))
            else:
                copy = File.generated(config, uri, abs_src_path=str(target))
            files.append(copy)
        return "](" + posixpath.relpath(uri, posixpath.dirname(page.src_uri) or ".")

    while pending:
        source, page = pending.pop()
        page.content_string = _CODE_OR_LINK.sub(
            lambda found: relink(found, source, page),  # noqa: B023
            page.content_string,
        )
    return files


def _page_for(target: Path) -> Path:
    """Return the file that shows a link's target: a folder's README, or a board's HTML page."""
    if target.is_dir() and (target / "README.md").exists():
        target /= "README.md"
    if target.is_relative_to(_BOARDS) and target.name == "README.md":
        return target.with_name("index.html")
    return target


def _site_uri(path: Path) -> str:
    if path.is_relative_to(_DOCS):
        return path.relative_to(_DOCS).as_posix()
    name = path.relative_to(_ROOT).as_posix()
    if path.is_relative_to(_BOARDS) and path.is_file() and path.suffix != ".md":
        return name
    # MkDocs leaves out names that start with a dot.
    uri = f"repository/{name}".replace("/.", "/")
    return f"{uri}.md" if path.is_dir() or path.suffix in _SOURCE_SUFFIXES else uri


def _as_markdown(path: Path) -> str:
    title = f"# `{path.relative_to(_ROOT).as_posix()}`\n\n"
    if path.is_dir():
        names = sorted(child.name for child in path.iterdir() if child.name != "__pycache__")
        return title + "".join(f"- `{name}`\n" for name in names)
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        return text
    return f"{title}``````{path.suffix.lstrip('.') or 'text'}\n{text}\n``````\n"
