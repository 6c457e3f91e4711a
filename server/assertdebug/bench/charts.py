"""Bar charts, as inline SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from assertdebug.bench.markup import tag

_LABEL_WIDTH, _BAR_WIDTH, _CAPTION_WIDTH, _ROW_HEIGHT = 170, 220, 180, 24


@dataclass(frozen=True)
class Bar:
    """`parts` are shares of the full width, each with its CSS class. `interval` is drawn as a whisker."""

    label: str
    parts: Sequence[tuple[str, float]]
    caption: str
    interval: tuple[float, float] | None = None


def bar_chart(title: str, bars: Sequence[Bar], legend: Sequence[str]) -> Element:
    box = f"0 0 {_LABEL_WIDTH + _BAR_WIDTH + _CAPTION_WIDTH} {_ROW_HEIGHT * len(bars)}"
    rows = (tag("g", *_shapes(bar), transform=f"translate(0 {_ROW_HEIGHT * row})") for row, bar in enumerate(bars))
    keys = (tag("span", name, class_=f"key {name}") for name in legend)
    drawing = tag("svg", *rows, viewBox=box, role="img", aria_label=title)
    return tag("figure", tag("figcaption", tag("b", title), *keys), drawing)


def _shapes(bar: Bar) -> list[Element]:
    shapes = [tag("text", bar.label, x=_LABEL_WIDTH - 8, y=16, text_anchor="end"), _box("track", 0, 1)]
    start = 0.0
    for name, share in bar.parts:
        shapes.append(_box(name, start, share))
        start += share
    if bar.interval:
        low, high = map(_x, bar.interval)
        shapes.append(tag("path", d=f"M{low} 7v10M{low} 12H{high}M{high} 7v10", class_="whisker"))
    return [*shapes, tag("text", bar.caption, x=_x(1) + 8, y=16)]


def _box(name: str, start: float, share: float) -> Element:
    return tag("rect", x=_x(start), y=4, width=round(share * _BAR_WIDTH, 1), height=16, class_=name)


def _x(share: float) -> float:
    return round(_LABEL_WIDTH + share * _BAR_WIDTH, 1)
