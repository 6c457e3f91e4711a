"""Learns the shape of a parameter from the values that it was given."""

import math
from typing import Any

from assertdebug.inputs.literals import Built, items_of, spell
from assertdebug.inputs.shapes import (
    Among,
    Collection,
    Either,
    Number,
    Record,
    Shape,
    Table,
    either,
    fields_of,
    is_distinct,
    is_grid,
    is_ordered,
)
from assertdebug.inputs.string_shapes import Bytes, Text

_MOST_SAMPLES = 60


def learn(samples: list[Any], hinted: Shape | None = None) -> Shape | None:
    """The hint fills in what the samples leave open, such as the items of lists that were all empty."""
    groups: dict[object, list[Any]] = {}
    for sample in samples[:_MOST_SAMPLES]:
        groups.setdefault(sample.name if isinstance(sample, Built) else type(sample), []).append(sample)
    options = _options(hinted)
    shapes, unused = [], list(options)
    for group in sorted(groups.values(), key=len, reverse=True):
        hint = next((option for option in options if _describes(option, group[0])), None)
        shapes.append(hint if isinstance(hint, Among) else _learn_group(group, hint))
        unused = [option for option in unused if option is not hint]
    # A hint that no sample bears out was a guess, or is out of date.
    trusted = not shapes or len(unused) < len(options) or (hinted == Number(float) and int in groups)
    return either(shapes + unused * trusted)


def _options(shape: Shape | None) -> list[Shape]:
    if isinstance(shape, Either):
        return [inner for option in shape.options for inner in _options(option)]
    return [shape] if shape else []


def _describes(shape: Shape, sample: Any) -> bool:
    if isinstance(shape, Collection):
        return type(sample) is shape.kind
    return type(sample) is dict if isinstance(shape, Table) else shape.fits(sample, wide=True)


def _learn_group(samples: list[Any], hint: Shape | None) -> Shape:
    kind = type(samples[0])
    if kind is bool:
        return Among((False, True))
    if kind in (int, float):
        return _number(kind, samples)
    if kind is str:
        return Text(tuple(sample[:200] for sample in samples))
    if kind is bytes:
        return Bytes(Text(tuple(sample[:200].decode("latin-1") for sample in samples)))
    if kind in (dict, tuple, list, Built) and (record := _record(samples, hint)):
        return record
    if kind is dict:
        table = hint if isinstance(hint, Table) else None
        key = learn([key for sample in samples for key in sample], table and table.key)
        value = learn([value for sample in samples for value in sample.values()], table and table.value)
        if key and value:
            return Table(key, value, int(all(samples)))
    if kind in (list, tuple, set, frozenset) and (collection := _collection(samples, hint)):
        return collection
    return Among(tuple(samples))


def _number(kind: type, samples: list[Any]) -> Number:
    usable = tuple(sample for sample in samples if abs(sample) < 1e12)
    least, most = min(usable, default=0), max(usable, default=0)
    low = -math.inf if least < 0 else 0 if least == 0 else 1 if kind is int else 1e-4
    is_bit = kind is int and len(usable) >= 6 and set(usable) == {0, 1}
    is_fraction = kind is float and len(set(usable)) >= 3 and least >= 0 and most <= 1
    return Number(kind, usable, low, 1 if is_bit or is_fraction else math.inf)


def _record(samples: list[Any], hint: Shape | None) -> Record | None:
    """Samples with the same fields, unless they look like a collection that happens to keep its size."""
    first, rows = samples[0], [fields_of(sample) for sample in samples]
    if not rows[0] or any(row.keys() != rows[0].keys() for row in rows):
        return None
    mixed = len({type(value) for value in rows[0].values()} - {int, float}) + _has_number(rows[0]) > 1
    if isinstance(first, dict):
        is_record = all(isinstance(key, str) for key in first) and (mixed or len(set(map(spell, samples))) > 1)
    elif isinstance(first, list):
        is_record = mixed and len(rows) > 1 and len(first) <= 4
    else:
        is_record = isinstance(first, Built) or (len(first) <= 4 and not isinstance(hint, Collection))
    if not is_record and not isinstance(hint, Record):
        return None
    hints = dict(hint.fields) if isinstance(hint, Record) else {}
    fields = tuple((name, shape) for name in rows[0] if (shape := learn([row[name] for row in rows], hints.get(name))))
    return Record(first.name if isinstance(first, Built) else type(first), fields)


def _has_number(row: dict[Any, Any]) -> bool:
    return any(type(value) in (int, float) for value in row.values())


def _collection(samples: list[Any], hint: Shape | None) -> Collection | None:
    items = [item for sample in samples for item in items_of(sample)[:20]]
    item = learn(items, hint.item if isinstance(hint, Collection) else None)
    if item is None:
        return None
    different = list({spell(sample): sample for sample in samples}.values())
    lengths = set(map(len, samples))
    fixed = len(lengths) == 1 and len(different) >= 3 and 0 < max(lengths) <= 4
    neighbours = sum(max(0, len(sample) - 1) for sample in different)
    grid = isinstance(item, Collection) and neighbours > 0 and all(map(is_grid, samples))
    return Collection(
        type(samples[0]),
        item,
        shortest=min(lengths) if fixed else min(*lengths, 2 if len(different) >= 4 else 1),
        longest=max(lengths) if fixed else None,
        ordered=neighbours >= 3 and not grid and all(map(is_ordered, samples)),
        distinct=neighbours >= 12 and all(map(is_distinct, samples)),
        grid=grid,
        square=grid and all(len(row) == len(sample) for sample in samples for row in sample),
    )
