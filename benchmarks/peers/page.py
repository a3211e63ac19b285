"""Markdown tables, and their places in docs/benchmarks.md."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    """The columns after the first `labels` hold figures, and are set to the right."""
    rule = ["---"] * labels + ["--:"] * (len(headings) - labels)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, rule, *rows))


def rewrite(sections: Mapping[str, str]) -> None:
    """Puts each text between the page's `<!-- NAME -->` and `<!-- end -->`."""
    text = PAGE.read_text("utf-8")
    for name, content in sections.items():
        marker = f"<!-- {name} -->"
        start = text.index(marker) + len(marker)
        text = f"{text[:start]}\n{content}\n{text[text.index('<!-- end -->', start) :]}"
    PAGE.write_text(text, "utf-8")
