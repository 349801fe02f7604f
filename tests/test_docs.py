"""The manual covers the public interface, stays short, and has no broken link."""

import importlib
import inspect
import json
import re

import griffe
import pytest
import yaml
from site_comments import CommentsAsDocstrings
from site_reference import PUBLIC_MODULES, command_parsers, generated_pages, public_names

import isqa_bench
from isqa_bench import testing
from manual import PAGES, ROOT

FINDINGS = "docs/findings.md"
MANUAL = {page: text for page, text in PAGES.items() if page.startswith("docs/")}
HAND_WRITTEN = "\n".join(text for page, text in MANUAL.items() if page != FINDINGS)


@pytest.fixture(scope="module")
def generated():
    return generated_pages()


@pytest.fixture(scope="module")
def sources():
    """The packages as the site reads them, which gives no object an inherited docstring."""
    extensions = griffe.load_extensions(CommentsAsDocstrings)
    loader = griffe.GriffeLoader(extensions=extensions, search_paths=[ROOT, ROOT / "registry"])
    loader.load("isqa_bench")
    loader.load("isqa_bench_registry")
    return loader.modules_collection


def missing(names, text):
    return [name for name in names if not re.search(rf"[`. \[(]{re.escape(name)}(?![\w-])", text)]


@pytest.mark.parametrize("module", PUBLIC_MODULES)
def test_every_public_name_has_a_docstring_in_the_reference(module, generated, sources):
    paths = public_names(module)
    modules = {name.rpartition(".")[2] for name in PUBLIC_MODULES}
    assert paths.keys() == set(importlib.import_module(module).__all__) - modules
    section = generated["reference/api.md"].partition(f"## {module}\n")[2].partition("\n## ")[0]
    for name, path in paths.items():
        assert f"::: {path}\n" in section or f"### `{name}`" in section
        assert sources[path].docstring, f"{path} has no docstring"
        summary = sources[path].docstring.value.partition("\n\n")[0]
        assert len(summary.split()) >= 4 and summary.endswith((".", ":")), f"{path}: {summary}"


def test_every_flag_has_help_in_the_reference(generated):
    parsers = command_parsers()
    assert "new-plugin" in parsers
    for command, parser in parsers.items():
        section = generated["reference/commands.md"].partition(f"## {command}\n")[2]
        section = section.partition("\n## ")[0]
        assert parser.description
        for action in parser._actions:
            assert action.help, f"{command} {action.dest} has no help"
            assert not missing(action.option_strings, section)


def test_every_component_has_a_summary_in_the_reference(generated, cli):
    components = json.loads(cli("list --json").out)["components"]
    page = generated["reference/components.md"]
    assert {"dataset", "sender", "metric", "recipe"} <= {entry["kind"] for entry in components}
    for entry in components:
        assert entry["summary"], f"{entry['name']} has no summary"
        assert f"### `{entry['name']}`" in page


def test_every_command_is_in_the_hand_written_manual():
    named = re.findall(r"isqa-bench ([a-z-]+)", HAND_WRITTEN)
    assert not command_parsers().keys() - named


@pytest.mark.parametrize(
    "function",
    [isqa_bench.run, isqa_bench.train, isqa_bench.report, isqa_bench.build, testing.check],
)
def test_every_keyword_is_explained(function):
    parameters = inspect.signature(function).parameters.values()
    keywords = [keyword.name for keyword in parameters if keyword.kind is keyword.KEYWORD_ONLY]
    # Ordinary words such as "data" count only as code.
    code = re.findall(r"```.*?```|`[^`\n]+`", HAND_WRITTEN + function.__doc__, re.DOTALL)
    described = re.findall(r"^ +\w[\w, ]*:", function.__doc__, re.MULTILINE)
    text = " ".join([*code, *described])
    # A keyword is documented by the flag of the same name, too.
    unexplained = [
        name for name in missing(keywords, text) if missing([f"--{name.replace('_', '-')}"], text)
    ]
    assert not unexplained


def pages_in(nav):
    if isinstance(nav, str):
        return [nav]
    entries = nav.values() if isinstance(nav, dict) else nav
    return [page for entry in entries for page in pages_in(entry)]


def test_every_page_is_in_the_navigation(generated):
    nav = yaml.safe_load((ROOT / "mkdocs.yml").read_text(encoding="utf-8"))["nav"]
    written = [page.removeprefix("docs/") for page in MANUAL]
    assert sorted(pages_in(nav)) == sorted([*written, *generated, "leaderboards/index.html"])


def test_the_manual_and_the_findings_stay_short():
    assert len(HAND_WRITTEN.split()) < 32_000
    assert len(MANUAL[FINDINGS].split()) < 4_000


def without_code_blocks(text):
    return re.sub(r"```.*?```", "", text, flags=re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = without_code_blocks(PAGES[page])
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        if anchor:
            text = without_code_blocks(target.read_text(encoding="utf-8"))
            headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
