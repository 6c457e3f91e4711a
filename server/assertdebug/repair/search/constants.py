"""The constants that a function's failing runs read, in which a fix is sought too."""

import ast
from collections.abc import Iterator

from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.source.discovery import is_test_file
from assertdebug.source.targets import constants_of
from assertdebug.trace.places import Atlas
from assertdebug.values.code import Target
from assertdebug.workspace.workspace import Workspace


def constants_read(workspace: Workspace, atlas: Atlas, code: EditableFunction) -> Iterator[tuple[Target, int]]:
    """Each with a line that reads it."""
    outline = atlas.outline(code.source.path)
    for line in sorted({node.lineno for node in code.reached(ast.Name, ast.Attribute) if isinstance(node, ast.expr)}):
        for place in atlas.constants_at(outline, line) if outline else ():
            if not is_test_file(place.path, workspace.project.root):
                every = constants_of(workspace.source_of(place.path))
                yield from (
                    (one, line) for one in every if one.line == place.first_line and one.name not in code.scope.locals
                )
