"""Checks JSON against a shape: a type, a tuple of choices, `[item]`, or a table of keys."""

from collections.abc import Iterator, Sequence

NULL = type(None)
NUMBER = (int, float)
ANY_KEY = "*"


def check_shape(documents: Sequence[object], shape: object) -> None:
    """More keys are welcome. A key that ends in `?` may be absent, but every key must be met in some document."""
    met = {path for document in documents for path in _match(document, shape, "")}
    assert set(_paths(shape, "")) - met == set()


def _match(value: object, shape: object, path: str) -> Iterator[str]:
    fitting = [one for one in _choices(shape) if type(value) is (one if isinstance(one, type) else type(one))]
    assert fitting, f"{path} is {value!r}"
    if value is not None:
        yield path
    if isinstance(fitting[0], list):
        for item in value:
            yield from _match(item, fitting[0][0], f"{path}[]")
    elif isinstance(fitting[0], dict):
        for key, inner in fitting[0].items():
            assert key in value or key == ANY_KEY or key.endswith("?"), f"{path}.{key} is missing"
            for name in (name for name in value if key in (ANY_KEY, name, f"{name}?")):
                yield from _match(value[name], inner, f"{path}.{key}")


def _paths(shape: object, path: str) -> Iterator[str]:
    yield path
    for choice in _choices(shape):
        if isinstance(choice, list):
            yield from _paths(choice[0], f"{path}[]")
        elif isinstance(choice, dict):
            for key, inner in choice.items():
                yield from _paths(inner, f"{path}.{key}")


def _choices(shape: object) -> tuple[object, ...]:
    return shape if isinstance(shape, tuple) else (shape,)
