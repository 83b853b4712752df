"""Writes one run's results into docs/benchmarks.md, and draws the README's chart from them.

The page marks each table with a comment. `<!-- table: NAME -->` is the table of that name, and
`<!-- figures: GROUP... -->` lists those groups' single results. The text up to `<!-- end -->` is replaced.
"""

import re
from pathlib import Path

from chart import speed_up_chart
from results import markdown_header, markdown_row

DOCS = Path(__file__).resolve().parents[2] / "docs"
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
    page = DOCS / "benchmarks.md"
    page.write_text(filled(page.read_text(), results))
    (DOCS / "images/speedups.svg").write_text(speed_up_chart(results.mean_speed_ups))
