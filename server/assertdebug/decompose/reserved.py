"""Names that a new method must not take, because a base class or a subclass may have them."""

import re

from assertdebug.decompose.placement import placement_for
from assertdebug.source.discovery import python_files, read_leniently
from assertdebug.source.roots import is_shared_folder
from assertdebug.values.code import Project, Target

_PRIVATE_MEMBER = re.compile(r"^[ \t]+(?:async )?def (_\w+)|\b(_\w+) *[:=]", re.MULTILINE)


def reserved_names(target: Target, project: Project) -> frozenset[str]:
    """The private members in the project's text. Those of other packages' classes show only at run time."""
    if not placement_for(target).receiver or is_shared_folder(project.root):
        return frozenset()
    texts = map(read_leniently, python_files(project.root))
    return frozenset(method or field for text in texts for method, field in _PRIVATE_MEMBER.findall(text))
