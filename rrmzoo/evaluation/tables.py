"""Tables of text cells, as plain text, Markdown, LaTeX and HTML."""

import html
from collections.abc import Sequence
from typing import TypeAlias

Rows: TypeAlias = Sequence[Sequence[str]]

_LATEX = str.maketrans(
    {symbol: "\\" + symbol for symbol in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"±": r"$\pm$", "–": "--", "\n": " "}
)


def text_table(header: Sequence[str], rows: Rows, left: int = 1) -> str:
    """Return aligned columns: the first `left` flush left, and the rest flush right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column < left else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in (header, *rows)
    )


def markdown_table(header: Sequence[str], rows: Rows) -> str:
    """Return a Markdown table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def latex_table(header: Sequence[str], rows: Rows, left: int = 1) -> str:
    """Return a `tabular` that needs no package."""
    head, *body = (" & ".join(c.translate(_LATEX) for c in row) + r" \\" for row in (header, *rows))
    begin = rf"\begin{{tabular}}{{{'l' * left}{'r' * (len(header) - left)}}}"
    return "\n".join([begin, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"])


def html_table(header: Sequence[str], rows: Rows) -> str:
    """Return a `table`, whose text a notebook does not take for mathematics."""

    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    opening = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}<thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
