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
from matplotlib.lines import Line2D

from induce.arrays import Ints
from induce.report.heat_map import HeatMap

DEVIATIONS = "standard deviations over seeds"

_NO_BAR = " A point with no bar is of one run, or of scores that do not vary."
_MARGIN = 1.2  # inches, for the names around the heat map
_MARKERS = "osD^vP*X"  # they cycle beside Matplotlib's ten colours


class Point(NamedTuple):
    x: float
    y: float
    spread: float  # half the error bar on y


class Series(NamedTuple):
    """A named line of a plot."""

    name: str
    points: list[Point]


class Plot(NamedTuple):
    """A line plot, with an error bar on each point that has a spread."""

    x_title: str
    y_title: str
    series: list[Series]
    caveat: str = ""  # it is drawn too, since a PDF file has no caption

    @property
    def description(self) -> str:
        has_bar = [point.spread > 0 for _, points in self.series for point in points]
        return f"{_caption(f'{self.y_title} against {self.x_title}', DEVIATIONS, has_bar)} {self.caveat}".rstrip()

    def render(self, kind: str) -> bytes:
        """Return the figure as the bytes of a `png`, `pdf` or `svg` file."""
        with _figure(5.5, 3.6) as figure:
            axes = figure.add_subplot(xlabel=self.x_title, ylabel=self.y_title)
            axes.set_title(_wrapped(self.caveat, 64), loc="left", fontsize="small")
            lines: list[Line2D] = []
            for number, (_, points) in enumerate(self.series):
                x, y, _ = zip(*sorted(points), strict=True)
                lines += axes.plot(x, y, "-" if len(points) > 1 else " ", marker=_MARKERS[number % len(_MARKERS)])
                for point in (each for each in points if each.spread):
                    axes.errorbar(*point, color=lines[-1].get_color(), capsize=3)
            names = [_wrapped(name, 48) for name, _ in self.series]
            axes.legend(lines, names, loc="upper left", bbox_to_anchor=(0, -0.17), frameon=False)
            axes.grid(alpha=0.3)
            return _saved(figure, kind)


class Intervals(NamedTuple):
    """A plot with a dot for each named score, on a bar from the low to the high end of its interval."""

    title: str
    bars: str  # what the bars show, for the caption
    rows: list[tuple[str, float, float, float]]  # name, score, low, high

    @property
    def description(self) -> str:
        return _caption(self.title, self.bars, [low < high for _, _, low, high in self.rows])

    def render(self, kind: str) -> bytes:
        """Return the figure as the bytes of a `png`, `pdf` or `svg` file."""
        names, scores, low, high = zip(*self.rows, strict=True)
        wrapped = [_wrapped(name, 28) for name in names]
        lines = max(2, *(name.count("\n") + 1 for name in wrapped))
        with _figure(4.2, 0.6 + 0.225 * lines * len(names)) as figure:
            axes, places = figure.add_subplot(xlabel=self.title), range(len(names))
            axes.hlines(places, low, high)
            axes.plot(scores, places, "o")
            axes.set_yticks(places, wrapped)
            axes.set_ylim(len(names) - 0.5, -0.5)
            axes.grid(axis="x", alpha=0.3)
            return _saved(figure, kind)


def _caption(title: str, bars: str, has_bar: list[bool]) -> str:
    """Return a plot's caption, which explains its bars only if some point has one."""
    if not any(has_bar):
        return f"{title}."
    return f"{title}. Bars are {bars}." + ("" if all(has_bar) else _NO_BAR)


def _wrapped(name: str, width: int) -> str:
    return textwrap.fill(name, width, break_on_hyphens=False)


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
    """Yield a new figure in which `$` is plain text, and missing glyphs give no warning.

    An SVG file keeps its text as text, so a browser draws the scripts that Matplotlib's font lacks.
    """
    with (
        matplotlib.rc_context({"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield Figure((width, height))
