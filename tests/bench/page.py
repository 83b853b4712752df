"""Writes one run's results into the benchmark pages of the docs, and draws the README's chart from them.

A page marks each table with a comment. `<!-- table: NAME -->` is the table of that name, and
`<!-- figures: GROUP... -->` lists those groups' single results. The text up to `<!-- end -->` is replaced.
"""

import re
from pathlib import Path

from chart import speed_up_chart
from results import markdown_header, markdown_row

DOCS = Path(__file__).resolve().parents[2] / "docs"
PAGES = {"benchmarks.md": "kernels", "layer-benchmarks.md": "layers"}
BLOCK = re.compile(r"(<!-- (table|figures): (.+?) -->\n)(?s:.*?)(<!-- end -->)")


def filled(page, results):
    def block(match):
        opening, kind, names, closing = match.groups()
        source, rows = results.tables if kind == "table" else results.figures, []
        for name in names.split():
            if not source[name]:
                raise SystemExit(f"The page needs the {kind} '{name}', which this run has not measured")
            rows += source[name]
        lines = [markdown_header(rows[0]), *(markdown_row(row.values()) for row in rows)]
        return opening + "\n" + "\n".join(lines) + "\n\n" + closing

    return BLOCK.sub(block, page)


def publish(results):
    """Each page comes from one run, and is rewritten if that run measured its summary."""
    pages = [name for name, summary in PAGES.items() if results.tables[summary]]
    if not pages:
        raise SystemExit("This run has measured no page's groups")
    for name in pages:
        (DOCS / name).write_text(filled((DOCS / name).read_text(), results))
    if "benchmarks.md" in pages:
        (DOCS / "images/speedups.svg").write_text(speed_up_chart(results.mean_speed_ups))
