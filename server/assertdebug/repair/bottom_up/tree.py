"""The tree of a function: the project's functions that its failing cases call, and its own parts."""

import contextlib
import re
from dataclasses import dataclass, field
from typing import Literal

from assertdebug.decompose.parts import Part, parts_of
from assertdebug.repair.search.searching import Studied
from assertdebug.source.targets import find_target, outermost
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import TreeNode
from assertdebug.values.text import Location
from assertdebug.verify.objections import Vetting
from assertdebug.workspace import screening
from assertdebug.workspace.pool import Pool
from assertdebug.workspace.worker import WorkerLost
from assertdebug.workspace.workspace import Workspace

MAX_CALLEES = 10


@dataclass(eq=False)
class Node:
    """A function as it stands in the user's text, or a `part` of it."""

    function: Target
    part: Part | None = None
    children: list["Node"] = field(default_factory=list)
    state: Literal["unchecked", "sound", "failing", "mended"] = "unchecked"

    @property
    def name(self) -> str:
        return self.part.name if self.part else self.function.qualname

    def leaves_first(self) -> list["Node"]:
        return [*(node for child in self.children for node in child.leaves_first()), self]

    def shown(self) -> TreeNode:
        name, line = self.name, self.function.line
        if self.part:
            lines = f"lines {line + self.part.first}-{line + self.part.last}"
            name = lines if name.startswith("_part_at") else f"{lines}, {name.strip('_').replace('_', ' ')}"
            line += self.part.first
        children = tuple(child.shown() for child in self.children)
        return TreeNode(name, Location(self.function.path, line), self.state, children)


def grow_tree(target: Target, callees: dict[Target, int], with_parts: bool) -> Node:
    root = Node(target)
    depths = {root: 0}
    for function, depth in callees.items():
        name = re.compile(rf"\b{re.escape(function.name)}\b")
        callers = (node for node, above in depths.items() if above < depth and name.search(node.function.text))
        node = Node(function)
        max(callers, key=depths.__getitem__, default=root).children.append(node)
        depths[node] = depth
    for node in depths:
        places = {child: node.function.text.find(child.function.name) for child in node.children}
        node.children.sort(key=places.__getitem__)
        if with_parts:
            node.children += [_part_node(node.function, part) for part in parts_of(node.function)]
    return root


def _part_node(function: Target, part: Part) -> Node:
    return Node(function, part, [_part_node(function, child) for child in part.children])


async def callees_of(workspace: Workspace, pool: Pool, studied: Studied, vetting: Vetting) -> dict[Target, int]:
    """With the depth of each, nearest first."""
    if studied.subject is None:
        return {}
    try:
        found = await screening.callees(await pool.worker(), studied.subject.version)
    except WorkerLost:
        await pool.retire(0)
        return {}
    depths: dict[Target, int] = {}
    for callee in sorted(found, key=lambda callee: (callee.depth, -callee.reach.failing)):
        source = workspace.own_source(callee.path)
        if source and callee.reach.failing and len(depths) < MAX_CALLEES:
            with contextlib.suppress(RunError):
                function = outermost(find_target(source, callee.line))
                if function != outermost(vetting.function) and not vetting.is_test_code(function):
                    depths.setdefault(function, max(1, callee.depth))
    return depths
