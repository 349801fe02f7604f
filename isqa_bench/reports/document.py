"""The blocks of a document, such as tables and figures, and their Markdown and LaTeX forms."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from .escaping import latex_text, markdown_text


@dataclass(frozen=True)
class Heading:
    """The title of a section."""

    text: str
    kind = "heading"


@dataclass(frozen=True)
class Commands:
    """Shell commands, one on each line."""

    lines: Sequence[str]
    kind = "commands"


@dataclass(frozen=True)
class Figure:
    """An SVG image, which is also written to `file` beside the document."""

    file: str
    caption: str
    svg: str
    kind = "figure"


@dataclass(frozen=True)
class Downloads:
    """Links to files beside the document."""

    names: Sequence[str]
    kind = "downloads"


class Bold(str):
    """The text of a table cell that is set in bold."""


@dataclass(frozen=True)
class Table:
    """Rows of text by column name. `text_columns` are aligned left, and all others right."""

    caption: str
    rows: Sequence[Mapping[str, str]]
    text_columns: Collection[str] = ()
    kind = "table"

    @property
    def columns(self) -> list[str]:
        """The names of the columns that are not empty."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        return [name for name in names if any(row.get(name) for row in self.rows)]

    def lines(self) -> list[list[str]]:
        """Return the header and then each row, as lists of cells."""
        columns = self.columns
        return [columns, *([row.get(name, "") for name in columns] for row in self.rows)]


Block = str | Heading | Commands | Figure | Downloads | Table
"""One part of a page. A string is a paragraph."""


def to_markdown(title: str, blocks: Sequence[Block]) -> str:
    """Return a Markdown document, in which all text is escaped."""
    return "\n\n".join([f"# {markdown_text(title)}", *map(_markdown, blocks)]) + "\n"


def _markdown(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {markdown_text(text)}"
        case Commands(lines):
            return "\n".join(f"    {' '.join(line.split())}" for line in lines)
        case Figure(file, caption):
            return f"![{markdown_text(caption)}]({file})"
        case Downloads(names):
            return f"Files: {', '.join(f'[{name}]({name})' for name in names)}."
        case Table():
            head, *body = ([*map(_markdown_cell, row)] for row in block.lines())
            rule = ["---" if name in block.text_columns else "--:" for name in block.columns]
            rows = (f"| {' | '.join(cells)} |" for cells in (head, rule, *body))
            return "\n".join([f"**{markdown_text(block.caption)}**", "", *rows])
    return markdown_text(block)


def _markdown_cell(cell: str) -> str:
    text = markdown_text(cell, in_cell=True)
    return f"**{text}**" if isinstance(cell, Bold) else text


def _latex_cell(cell: str) -> str:
    return rf"\textbf{{{latex_text(cell)}}}" if isinstance(cell, Bold) else latex_text(cell)


def to_latex(blocks: Sequence[Block]) -> str:
    """Return the tables among the blocks as LaTeX longtables."""
    parts = [r"% Needs \usepackage{booktabs,longtable} and \usepackage[T1]{fontenc}."]
    for table in (block for block in blocks if isinstance(block, Table)):
        aligned, (head, *body) = _latex_rows(table)
        lines = [
            rf"\begin{{longtable}}{{{aligned}}}",
            rf"\caption{{{latex_text(table.caption)}}} \\",
            *(r"\toprule", head, r"\midrule", r"\endfirsthead"),
            *(r"\toprule", head, r"\midrule", r"\endhead"),
            *body,
            r"\bottomrule",
            r"\end{longtable}",
        ]
        parts.append("\n".join(lines))
    return "\n\n".join(parts) + "\n"


def to_latex_float(table: Table, name: str) -> str:
    """Return one table as a LaTeX float with the label tab:NAME."""
    aligned, (head, *body) = _latex_rows(table)
    lines = [
        r"% Needs \usepackage{booktabs} and \usepackage[T1]{fontenc}.",
        *(r"\begin{table*}", r"\centering\footnotesize"),
        rf"\caption{{{latex_text(table.caption)}}}\label{{tab:{name}}}",
        rf"\begin{{tabular}}{{{aligned}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        *(r"\end{tabular}", r"\end{table*}"),
    ]
    return "\n".join(lines) + "\n"


def _latex_rows(table: Table) -> tuple[str, list[str]]:
    """Return a table's column specification and its lines."""
    aligned = "".join("l" if name in table.text_columns else "r" for name in table.columns)
    # The braces keep a first cell's [ or * from being read as part of the line break before.
    return aligned, [rf"{{}}{' & '.join(map(_latex_cell, row))} \\" for row in table.lines()]
