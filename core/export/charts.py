"""Words' histories as an SVG chart: a panel a word, and a line a sense."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from sensestream.core.usage.messages import History
from .drawing import COLOURS, GREY, add, canvas, written

_WIDTH, _LEFT, _RIGHT = 860, 64, 36
_TITLE, _PLOT, _AXIS, _ROW = 44, 150, 34, 20
_TICKS = 8


def histories_svg(histories: Sequence[History]) -> str:
    heights = [_TITLE + _PLOT + _AXIS + _ROW * len(history.senses) for history in histories]
    words = ", ".join(history.word for history in histories)
    svg = canvas(f"Uses of {words} over time", _WIDTH, sum(heights) + _ROW)
    for place, history in enumerate(histories):
        _draw(add(svg, "g", transform=f"translate(0 {sum(heights[:place])})"), history)
    return written(svg)


def _draw(panel: Element, history: History) -> None:
    periods, floor = history.periods, _TITLE + _PLOT
    top = max(count.per_million for period in periods for count in period.senses) or 1
    step = (_WIDTH - _LEFT - _RIGHT) / max(len(periods) - 1, 1)
    add(panel, "text", history.word, x=_LEFT, y=28, font_size=18, font_weight="bold")
    add(
        panel,
        "text",
        "uses per million tokens",
        x=_WIDTH - _RIGHT,
        y=28,
        text_anchor="end",
        fill=GREY,
    )
    for part in (0, 0.5, 1):
        y = floor - part * _PLOT
        add(
            panel, "line", x1=_LEFT, x2=_WIDTH - _RIGHT, y1=y, y2=y, stroke=GREY, stroke_opacity=0.3
        )
        add(
            panel,
            "text",
            f"{part * top:,.{int(top < 10)}f}",
            x=_LEFT - 8,
            y=y + 4,
            text_anchor="end",
        )
    for at in range(0, len(periods), -(-len(periods) // _TICKS)):
        add(
            panel,
            "text",
            periods[at].name,
            x=round(_LEFT + at * step),
            y=floor + 18,
            text_anchor="middle",
        )
    for index, name in enumerate(history.senses):
        colour, y = COLOURS[index % len(COLOURS)], floor + _AXIS + _ROW * (index + 0.5)
        style = {"stroke": colour, "stroke_width": 2}
        style |= {"stroke_dasharray": "6 3"} if index >= len(COLOURS) else {}
        points = (
            f"{_LEFT + at * step:.1f},{floor - _PLOT * period.senses[index].per_million / top:.1f}"
            for at, period in enumerate(periods)
            if period.tokens
        )
        add(panel, "polyline", None, points=" ".join(points), fill="none", **style)
        add(panel, "line", None, x1=_LEFT, x2=_LEFT + 20, y1=y - 4, y2=y - 4, **style)
        add(panel, "text", f"{name.sense}: {name.label}", x=_LEFT + 28, y=y)
