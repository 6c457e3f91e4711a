"""Runs the cases on a version of a function in which each statement and expression reports to a watcher."""

import ast
import builtins
from types import FrameType
from typing import Any

from assertdebug_probe.protocol.screen_operations import Site, Version
from assertdebug_probe.screen.rig import Rig
from assertdebug_probe.swap.live_code import FILENAME
from assertdebug_probe.syntax_trees import call_of

_ENTER, _LEAVE = "__assertdebug_enter__", "__assertdebug_leave__"
_UNWATCHED = ("annotation", "returns", "decorator_list", "type_params", "pattern", "args")


class Watcher:
    """Reports each statement and expression, by number, to `enter`, and each value to `leave`."""

    def __init__(self) -> None:
        self.sites: list[Site] = []
        self._shift = 0

    def enter(self, site: int) -> Any:
        raise NotImplementedError

    def leave(self, entered: Any, value: Any) -> Any:
        raise NotImplementedError

    def end_check(self, key: int, error: BaseException | None) -> None:
        raise NotImplementedError

    def watches(self, site: Site) -> bool:
        return True

    def watch(self, rig: Rig, version: Version, patience: float) -> None:
        vars(builtins).update({_ENTER: self.enter, _LEAVE: self.leave})
        self._shift = version["function"]["line"] - 2
        with rig.running(version["function"], version["text"], self._instrument):
            for number in rig.affordable(version["failing"]):
                rig.runner.run([number], patience, listener=self.end_check)

    def _instrument(self, node: ast.AST) -> None:
        for name, value in ast.iter_fields(node):
            if name in _UNWATCHED and not isinstance(node, ast.Call):
                continue
            if isinstance(value, list):
                is_traced = isinstance(node, ast.Module | ast.ClassDef) or getattr(node, "lineno", 2) < 2
                value[:] = [new for child in value for new in self._watched(child, node, not is_traced)]
            elif isinstance(value, ast.AST):
                setattr(node, name, self._watched(value, node, getattr(node, "lineno", 2) >= 2)[0])

    def _watched(self, node: Any, parent: ast.AST, is_inside: bool) -> list[Any]:
        if not isinstance(node, ast.AST):
            return [node]
        is_plain = isinstance(node, ast.expr) and _has_plain_value(node, parent)
        self._instrument(node)
        if not is_inside or not (is_plain or isinstance(node, ast.stmt)):
            return [node]
        assert isinstance(node, ast.stmt | ast.expr)
        lines = node.lineno + self._shift, (node.end_lineno or 0) + self._shift
        site = (not is_plain, lines[0], node.col_offset, lines[1], node.end_col_offset or 0)
        if not self.watches(site):
            return [node]
        self.sites.append(site)
        entry = call_of(_ENTER, len(self.sites) - 1)
        if isinstance(node, ast.stmt):
            return [ast.copy_location(ast.Expr(entry), node), node]
        return [ast.copy_location(call_of(_LEAVE, entry, node), node)]


def _has_plain_value(node: ast.expr, parent: ast.AST) -> bool:
    if isinstance(node, ast.Starred | ast.Slice | ast.Constant) or isinstance(parent, ast.JoinedStr):
        return False
    if isinstance(node, ast.Tuple) and any(isinstance(item, ast.Slice) for item in node.elts):
        return False
    is_format = getattr(parent, "format_spec", None) is node or type(node).__name__ == "Interpolation"
    return not is_format and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def visible_variables(frame: FrameType) -> dict[str, Any]:
    """A comprehension or a lambda has a frame of its own, and sees the variables of the frame around it."""
    outer = frame.f_back
    is_inner = frame.f_code.co_name.startswith("<") and outer and outer.f_code.co_filename == FILENAME
    return {**(visible_variables(outer) if is_inner and outer else {}), **frame.f_locals}
