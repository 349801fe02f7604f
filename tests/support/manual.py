"""The manual's examples, and a shell that hands each of their commands to the test."""

import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for pattern in ("README.md", "docs/**/*.md", "examples/*.md")
    for page in sorted(ROOT.glob(pattern))
}

_BLOCK = r"^```(?P<language>\w*)\n(?P<code>.*?)^```"
_INLINE = r"`(?P<inline>isqa-bench [^`\n]* --[^`\n]*)`"
# With no program on its path, bash tells of each command and waits for a line.
_PRELUDE = r"""
exec 3>&1 4<&0
command_not_found_handle() { echo "${*@Q}" >&3; read -r <&4; }
"""


@dataclass(frozen=True)
class Example:
    """`file` is the name under which the paragraph before it says to save it."""

    language: str
    code: str
    file: str | None = None


def examples(page):
    """Its code blocks, and the commands with options in its text, in order."""
    text = PAGES[page]
    for found in re.finditer(f"{_BLOCK}|{_INLINE}", text, re.DOTALL | re.MULTILINE):
        if found["inline"]:
            if not re.search(r"\.\.\.|\[--", found["inline"]):  # a synopsis
                yield Example("sh", found["inline"])
            continue
        before = text[: found.start()].rstrip().rpartition("\n\n")[2]
        named = re.findall(r"`(\w+\.(?:py|yaml))`", before) if found["language"] != "sh" else []
        yield Example(found["language"], found["code"], named[-1] if named else None)


def commands(script):
    """The words of each command, as bash expands them once the one before has been dealt with."""
    bash = [shutil.which("bash"), "-ec", _PRELUDE + script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(bash, env={"PATH": "/nowhere"}, text=True, **pipes) as shell:
        for line in shell.stdout:
            yield shlex.split(line)
            print(file=shell.stdin, flush=True)
    assert shell.returncode == 0, script
