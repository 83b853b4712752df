"""The group for the Timeline view: its first picture, and its frames at every zoom."""

from tuner import window_bench


def timeline(run):
    max_events = 1_000_000 if run.quick else 10_000_000
    for events in (max_events, max_events // 10):
        row = run.saved(f"timeline_{events}", lambda events=events: window_bench("timeline", events))
        worst = max(row["zooms"], key=lambda zoom: zoom["p95_ms"])
        first_s, frame_ms = row["first_picture_s"], worst["p95_ms"]
        cells = {
            "Events": f"{row['events']:,}",
            "First picture": f"{first_s:.2f} s",
            "Summary and arrows": f"{row['settled_s']:.2f} s",
            "A frame at the slowest zoom, 95th percentile": f"{frame_ms:.1f} ms",
        }
        run.row("timeline", cells)
        run.target("1 s for the first picture, and 16 ms a frame", first_s <= 1 and frame_ms <= 16)
