"""What a run has found. The terminal shows each result as it comes, and page.py writes them into the docs."""

from collections import defaultdict


def markdown_row(cells):
    return "| " + " | ".join(map(str, cells)) + " |"


def markdown_header(names):
    return markdown_row(names) + "\n|" + "---|" * len(names)


class Results:
    def __init__(self):
        self.group = ""
        self.figures = defaultdict(list)
        self.tables = defaultdict(list)
        # Each group of kernels' mean speed-up, by title, for the chart.
        self.mean_speed_ups = {}
        self.last_printed = None

    def figure(self, what, measured, target=None, met=None):
        """A single result of the current group. Its target is for the terminal only."""
        self.figures[self.group].append({"Group": f"`{self.group}`", "What": what, "Measured": measured})
        self.last_printed = None
        print(f"{what}: {measured}")
        if target:
            self.target(target, met)

    def target(self, target, met):
        print(f"  target {target}: {'met' if met else 'MISSED'}")

    def row(self, table, cells):
        """Adds to the table of this name. `cells` maps each column's heading to its text."""
        self.tables[table].append(cells)
        if self.last_printed != table:
            print("\n" + markdown_header(cells))
        self.last_printed = table
        print(markdown_row(cells.values()))
