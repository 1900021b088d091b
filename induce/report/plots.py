"""Drawing figures with Matplotlib."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from induce.arrays import Ints
from induce.report.heat_map import HeatMap

_MARGIN = 1.2  # inches, for the names around the heat map
_MARKERS = "osD^vP*X"  # they cycle beside Matplotlib's ten colours


class Point(NamedTuple):
    x: float
    y: float
    spread: float  # half the error bar on y


class Plot(NamedTuple):
    """A line plot with error bars, and a named line for each of `series`."""

    x_title: str
    y_title: str
    series: dict[str, list[Point]]

    @property
    def description(self) -> str:
        return f"{self.y_title} against {self.x_title}. Bars are standard deviations over seeds."

    def render(self, kind: str) -> bytes:
        """Return the figure as the bytes of a `png`, `pdf` or `svg` file."""
        with _figure(5.5, 3.6) as figure:
            axes = figure.add_subplot(xlabel=self.x_title, ylabel=self.y_title)
            lines = []
            for number, points in enumerate(self.series.values()):
                x, y, spread = zip(*sorted(points), strict=True)
                marker = _MARKERS[number % len(_MARKERS)]
                lines.append(axes.errorbar(x, y, spread if any(spread) else None, marker=marker, capsize=3))
            axes.legend(lines, list(self.series), loc="upper left", bbox_to_anchor=(0, -0.17), frameon=False)
            axes.grid(alpha=0.3)
            return _saved(figure, kind)


class Intervals(NamedTuple):
    """A plot with a dot for each named score, on a bar from the low to the high end of its interval."""

    title: str
    bars: str  # what the bars show, for the caption
    rows: list[tuple[str, float, float, float]]  # name, score, low, high

    @property
    def description(self) -> str:
        return f"{self.title}. Bars are {self.bars}."

    def render(self, kind: str) -> bytes:
        with _figure(4.2, 0.6 + 0.45 * len(self.rows)) as figure:
            axes, places = figure.add_subplot(xlabel=self.title), range(len(self.rows))
            names, scores, low, high = zip(*self.rows, strict=True)
            axes.hlines(places, low, high)
            axes.plot(scores, places, "o")
            axes.set_yticks(places, [textwrap.fill(name, 28, max_lines=2) for name in names])
            axes.set_ylim(len(names) - 0.5, -0.5)
            axes.grid(axis="x", alpha=0.3)
            return _saved(figure, kind)


def _saved(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=150, bbox_inches="tight")
    return file.getvalue()


def heat_map_image(heat: HeatMap) -> Ints:
    """Draw the heat map, and return its pixels as [height, width, RGBA]."""
    width, height = 2 * _MARGIN + 0.22 * len(heat.categories), 1.3 * _MARGIN + 0.2 * len(heat.labels)
    with _figure(width, height) as figure:
        axes = figure.add_axes((_MARGIN / width, _MARGIN / height, 1 - 2 * _MARGIN / width, 1 - 1.3 * _MARGIN / height))
        image = axes.imshow(heat.shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
        figure.colorbar(image, axes.inset_axes((1.03, 0, 0.03, 1)), ticks=[0, 1], label="share of the label")
        axes.set_xticks(range(len(heat.categories)), heat.categories, rotation=90)
        axes.set_yticks(range(len(heat.labels)), heat.labels)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return np.array(canvas.buffer_rgba())


@contextmanager
def _figure(width: float, height: float) -> Iterator[Figure]:
    """Yield a new figure in which `$` is plain text, and missing glyphs give no warning."""
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield Figure((width, height))
