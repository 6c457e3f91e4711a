"""The fields by which people know the objects of common libraries. Their bookkeeping is left out."""

import sys
import weakref
from collections.abc import Callable
from types import FrameType
from typing import Any

from assertdebug_probe.host.places import is_installed

Fields = dict[str, Any]
View = Callable[[Any, Fields], Fields]
"""Takes an object and its stored attributes. A field's name may be an index such as `['price']`, or empty."""

words_in_use: set[str] = set()
"""The strings and attribute names in the traced functions. A data frame's columns of those names come first."""

_HEAD, _MOST_COLUMNS, _MOST_COUNTED_ROWS, _SMALL_ARRAY = 5, 10, 100_000, 24
_BOOKKEEPING = ("__", "_sa_", "_attrs_cached")
_OF_THE_DATABASE = frozenset({"execute", "cursor", "connect", "ensure_connection"})
_OPAQUE = ("sqlalchemy.", "django.db.backends", "django.conf", "logging", "threading", "asyncio.")
_WEB = ("django", "flask", "httpx", "httpx2", "requests", "starlette", "werkzeug")
_sql_by_query: dict[int, tuple[object, Fields]] = {}


class Verbatim(str):
    """Text that is shown as it is."""

    __slots__ = ()


def module_of(kind: type) -> str:
    return str(type.__dict__["__module__"].__get__(kind))


def name_of(kind: type) -> str:
    return str(type.__dict__["__name__"].__get__(kind))


def view_of(kind: type) -> View:
    names = {(module_of(base).partition(".")[0], name_of(base)) for base in kind.__mro__}
    # pandas would call a subclass's own methods.
    usable = (
        name for name in _VIEWS if name in names and (name[0] != "pandas" or module_of(kind).startswith("pandas"))
    )
    if known := next(usable, None):
        return _VIEWS[known]
    if any(package in _WEB and name in ("Response", "HttpResponseBase") for package, name in names):
        return _response
    return _nothing if module_of(kind).startswith(_OPAQUE) else _plain


def _nothing(value: Any, stored: Fields) -> Fields:
    return {}


def _plain(value: Any, stored: Fields) -> Fields:
    """Public attributes first."""
    public = {name: item for name, item in stored.items() if name[:1] != "_"}
    if len(public) < len(stored):
        public.update(field for field in stored.items() if not field[0].startswith(_BOOKKEEPING))
        state = stored.get("_sa_instance_state")
        if not public and state is not None and vars(state).get("key"):
            return {"": Verbatim("<expired>"), "key": vars(state)["key"][1]}
    return public


def _django_model(value: Any, stored: Fields) -> Fields:
    related = vars(stored["_state"]).get("fields_cache", {}) if "_state" in stored else {}
    hidden = ("_state", "_prefetched_objects_cache", "_django_version")
    return _plain(value, {name: item for name, item in stored.items() if name not in hidden}) | related


def _pydantic_model(value: Any, stored: Fields) -> Fields:
    return _plain(value, stored) | (stored.get("__pydantic_extra__") or {}) | (stored.get("__pydantic_private__") or {})


def _response(value: Any, stored: Fields) -> Fields:
    places = (stored, *map(vars, type(value).__mro__))
    codes = (place.get(name) for place in places for name in ("status_code", "_status_code"))
    bodies = (stored.get(name) for name in ("_content", "body", "_container", "response"))
    body = next((one for one in bodies if type(one) in (bytes, list)), Verbatim("<not read yet>"))
    body = b"".join(body) if type(body) is list and all(type(piece) is bytes for piece in body) else body
    return {"status": next((code for code in codes if isinstance(code, int)), None), "body": body}


def _request(value: Any, stored: Fields) -> Fields:
    scope, environ = stored.get("scope") or {}, stored.get("environ") or stored.get("META") or {}
    if type(scope) is not dict or type(environ) is not dict:
        return _plain(value, stored)
    fields = {name: stored.get(name) or scope.get(name) for name in ("method", "path")}
    query = scope.get("query_string") or environ.get("QUERY_STRING")
    return fields | ({"query": query} if query else {})


def _query_set(value: Any, stored: Fields) -> Fields:
    def compiled() -> tuple[str, Any]:
        return tuple(stored["_query"].clone().sql_with_params())

    rows = {} if stored.get("_result_cache") is None else {"rows": stored["_result_cache"]}
    return rows | ({} if stored.get("_deferred_filter") else _sql(stored["_query"], compiled))


def _statement(value: Any, stored: Fields) -> Fields:
    def compiled() -> tuple[str, Any]:
        made = (value if hasattr(type(value), "compile") else value.statement).compile()
        return made.string, {name: bound.value for bound, name in made.bind_names.items()}

    return _sql(value, compiled)


def _sql(query: object, compile_it: Callable[[], tuple[str, Any]]) -> Fields:
    """Nothing, if it cannot be had without the user's code or the database."""
    key = id(query)
    if key not in _sql_by_query:
        fields: Fields = {}
        if compiled := _with_libraries_alone(compile_it):
            # The list of columns is long, and seldom the point.
            columns, found, rest = " ".join(compiled[0].replace('"', "").split()).partition(" FROM ")
            text = ("SELECT …" if found and "," in columns and "(" not in columns else columns) + found + rest
            fields = {"sql": Verbatim(text), **({"parameters": compiled[1]} if compiled[1] else {})}
        _sql_by_query[key] = weakref.ref(query, lambda _: _sql_by_query.pop(key, None)), fields
    return _sql_by_query[key][1]


class _GoesTooFar(BaseException):
    pass


def _with_libraries_alone(work: Callable[[], tuple[str, Any]]) -> tuple[str, Any] | None:
    def watch(frame: FrameType, event: str, _: object) -> None:
        code = frame.f_code
        is_the_users = not (code.co_filename.startswith("<") or is_installed(code.co_filename))
        if event == "call" and (is_the_users or code.co_name in _OF_THE_DATABASE):
            raise _GoesTooFar

    tracer, profiler = sys.gettrace(), sys.getprofile()
    try:
        sys.settrace(None)
        sys.setprofile(watch)
        return sys.call_tracing(work, ())  # Inside a tracer, no profiler is told.
    except (Exception, _GoesTooFar):
        return None
    finally:
        sys.setprofile(profiler)
        sys.settrace(tracer)


def _array(value: Any, stored: Fields) -> Fields:
    array = sys.modules["numpy"].ndarray.view(value, sys.modules["numpy"].ndarray)
    items = array.tolist() if array.size <= _SMALL_ARRAY else [*array.flat[:8].tolist(), Verbatim("…")]
    return {"": items, "shape": array.shape, "dtype": Verbatim(array.dtype)}


def _series(value: Any, stored: Fields) -> Fields:
    head = (value.iloc if hasattr(value, "iloc") else value)[:_HEAD].tolist()
    return {"": head + [Verbatim("…")] * (len(value) > _HEAD), "length": len(value), "dtype": Verbatim(value.dtype)}


def _frame(value: Any, stored: Fields) -> Fields:
    names, rows = value.columns.tolist(), len(value)
    order = sorted(range(len(names)), key=lambda at: not (type(names[at]) is str and names[at] in words_in_use))
    fields: Fields = {"shape": value.shape}
    for at in order[:_MOST_COLUMNS]:
        column = value.iloc[:, at]
        missing = int(column.isna().sum()) if _HEAD < rows <= _MOST_COUNTED_ROWS else 0
        rest = [Verbatim(f"… {missing:,} missing in all" if missing else "…")] * (rows > _HEAD)
        label = repr(names[at]) if type(names[at]) in (str, int, tuple) else f"column {at}"
        fields[f"[{label}]"] = column.iloc[:_HEAD].tolist() + rest
    return fields


_VIEWS: dict[tuple[str, str], View] = {
    ("django", "BaseManager"): _nothing,
    ("django", "HttpRequest"): _request,
    ("django", "Model"): _django_model,
    ("django", "QuerySet"): _query_set,
    ("numpy", "ndarray"): _array,
    ("pandas", "DataFrame"): _frame,
    ("pandas", "Index"): _series,
    ("pandas", "Series"): _series,
    ("pydantic", "BaseModel"): _pydantic_model,
    ("sqlalchemy", "Query"): _statement,
    ("sqlalchemy", "Executable"): _statement,
    ("starlette", "Request"): _request,
    ("werkzeug", "Request"): _request,
}
