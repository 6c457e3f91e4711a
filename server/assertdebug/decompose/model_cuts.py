"""Shows a model a function by its line numbers, and reads the cuts that it asks for."""

import re
import textwrap

from assertdebug.decompose.cuts import Uncuttable, cut_at
from assertdebug.decompose.decomposer import Order, planned
from assertdebug.decompose.outline import Outline
from assertdebug.decompose.parts import parts_of
from assertdebug.values.code import Target

_MIN_LINES = 3
_MAX_ORDERS = 30
_MAX_DOCSTRING = 100
_ORDER = re.compile(
    r"^\W*(?:\d+[.)] +)?(?:lines? )?(\d{1,6}) *(?:-|–|to) *(\d{1,6})[\s:|*`,-]+([a-z_]\w{2,50})(?:\(.*?\))?[*`]*"
    r" *(?:$|[:|-] *(.*))",
    re.I | re.M | re.A,
)


def numbered(target: Target) -> str:
    """Lines count from the function's first."""
    lines = textwrap.dedent(target.text.replace("\r\n", "\n")).rstrip().split("\n")
    return "\n".join(f"{number} {line}".rstrip() for number, line in enumerate(lines, 1))


def form_for(target: Target) -> str:
    """Safe cuts for the model to name: those that the analysis would make, and those for which it has no name."""
    orders = planned(Outline(target))
    for part in parts_of(target):
        order = Order(target.line + part.first, target.line + part.last, ())
        if all(order.last_line < other.first_line or other.last_line < order.first_line for other in orders):
            orders.append(order)
    shift = target.first_line - 1
    runs = sorted((order.first_line - shift, order.last_line - shift) for order in orders)
    return "\n".join(f"{first}-{last} NAME: DOCSTRING" for first, last in runs)


def orders_in(reply: str, target: Target) -> tuple[list[Order], list[str]]:
    """The cuts that are safe to make, and why each of the others is not."""
    outline, shift = Outline(target), target.first_line - 1
    orders: list[Order] = []
    refusals = []
    for first, last, name, docstring in _ORDER.findall(reply)[:_MAX_ORDERS]:
        start, end = int(first) + shift, int(last) + shift
        if name == "NAME" or not target.line < start <= end <= target.last_line:
            continue
        try:
            region = cut_at(outline, start, end).region
        except Uncuttable as reason:
            refusals.append(f"lines {start}-{end} cannot move, because {reason}")
            continue
        order = Order(region.first_line, region.last_line, (f"_{name.strip('_').lower()}",), _sentence(docstring))
        is_useful = _MIN_LINES <= outline.code_lines(order.first_line, order.last_line) < outline.size
        if is_useful and not any(order.crosses(other) for other in orders):
            orders.append(order)
    return orders, refusals


def _sentence(text: str) -> str:
    """One line that is safe between triple quotes, in a file of any encoding."""
    text = re.sub(r'[^ -~]|["\\]', "", text).strip(" *`'").partition(". ")[0].rstrip(".")
    return f"{text[0].upper()}{text[1:]}." if 0 < len(text) <= _MAX_DOCSTRING else ""
