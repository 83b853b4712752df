"""Draws the README's chart of speed-ups as SVG."""

from html import escape

# The window's dark theme.
PANEL, TEXT, MUTED, ACCENT, BAD = "#1c2027", "#e6e9ee", "#8d96a5", "#4cb3ff", "#f08a6c"
WIDTH, LEFT, RIGHT, TOP, ROW = 760, 250, 80, 72, 28


def label(x: float, y: float, text: str, colour: str = TEXT, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" text-anchor="{anchor}">{escape(text)}</text>'


def speed_up_chart(means: dict[str, float]) -> str:
    unit = (WIDTH - LEFT - RIGHT) / max(means.values())
    bottom = TOP + ROW * len(means)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 16}" '
        'font-family="Inter, sans-serif" font-size="14">',
        f'<rect width="100%" height="100%" rx="8" fill="{PANEL}"/>',
        label(24, 32, "Speed-up over the fastest library, as the geometric mean of each group"),
    ]
    for row, (title, mean) in enumerate(means.items()):
        y, colour = TOP + ROW * row, ACCENT if mean >= 1 else BAD
        parts += [
            label(LEFT - 12, y + 14, title, anchor="end"),
            f'<rect x="{LEFT}" y="{y}" width="{unit * mean:.0f}" height="18" rx="2" fill="{colour}"/>',
            label(LEFT + unit * max(mean, 1) + 8, y + 14, f"{mean:.2f}×"),
        ]
    parts += [
        f'<path d="M{LEFT + unit:.0f} {TOP - 6}V{bottom - 4}" stroke="{TEXT}" stroke-dasharray="3 3"/>',
        label(LEFT + unit, TOP - 12, "level", MUTED, "middle"),
    ]
    return "\n".join([*parts, "</svg>\n"])
