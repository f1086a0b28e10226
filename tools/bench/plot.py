"""Draws the ratios of a page's tables: plot.py docs/benchmarks.md docs/benchmarks.svg

It needs matplotlib.
"""

import sys
from pathlib import Path

from matplotlib import pyplot

# The table's heading, its column, the axis's label and its scale.
PANELS = [
    ("Compile time", "Faster", "times as fast to a .pte", "log"),
    ("Run time", "Faster", "times as fast on XNNPACK", "linear"),
    ("Arena", "Share", "share of the memory", "linear"),
]


def read(page: str, heading: str, column: str) -> dict[str, float]:
    """A column of the first table under `heading`, by the rows' names."""
    table = page.split(f"# {heading}\n")[1].split("\n\n|")[1].split("\n\n")[0]
    names, _, *lines = [
        [cell.strip(" *") for cell in line.strip("|").split("|")]
        for line in table.splitlines()
    ]
    rows = [dict(zip(names, line, strict=True)) for line in lines]
    return {
        f"{row['Model']} {row.get('For', '')}".strip(): float(
            row[column][:-1].replace(",", "")
        )
        for row in rows
        if row[column]
    }


def main(source: str, destination: str) -> None:
    page = Path(source).read_text()
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure, panels = pyplot.subplots(1, 3, figsize=(11, 3.6), layout="constrained")
    figure.suptitle("Against ExecuTorch 1.5.1, which is the dashed line")
    for axes, (heading, column, label, scale) in zip(panels, PANELS, strict=True):
        ratios = read(page, heading, column)
        bars = axes.barh(list(ratios), list(ratios.values()), color="#2563eb")
        axes.bar_label(bars, fmt="{:,g}", padding=4, bbox={"color": "white", "pad": 1})
        axes.axvline(1, color="black", linestyle="--", linewidth=1)
        axes.set(title=heading, xlabel=label, xscale=scale, xmargin=0.18)
        axes.spines[["top", "right"]].set_visible(False)
        axes.invert_yaxis()
    figure.savefig(destination, metadata={"Creator": None, "Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
