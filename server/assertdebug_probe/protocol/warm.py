"""What is said to a warm process. Each connection carries one byte with any descriptors, and then one request."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

WARM_OPTION = "--warm"
"""For boot.py. The descriptors of the listening socket and of the lifeline follow, and then the project's root."""
IDLE_SECONDS = 15 * 60.0


class Lesson(TypedDict):
    """The libraries that a probe imported, in order, each with its file where that is known.

    `attempted` are all the names that it looked for outside the project, and `environment` has a digest of each of its
    variables. Both are None in a guess. `changed` are the variables that were set since it started.
    `folders` are the project's on the import path, and `files` those it loaded.
    """

    modules: Sequence[tuple[str, str | None]]
    attempted: Sequence[str] | None
    environment: Mapping[str, str] | None
    changed: Sequence[str]
    folders: Sequence[str]
    files: Sequence[str]
    seconds: float


class Fork(TypedDict):
    """It brings the probe's three standard streams. `sources` are the files whose text the probe will supply.

    The reply is a line with the probe's id, and later one with its exit status. There is none if it must start cold.
    """

    request: Literal["fork"]
    environment: Mapping[str, str]
    sources: Sequence[str]


class Learn(TypedDict):
    """`unsaved` are the texts that stood in for files. It is None if no later run will ask."""

    request: Literal["learn"]
    lesson: Lesson
    unsaved: Mapping[str, str] | None


class Check(TypedDict):
    """The reply is a line if all that was imported still holds. Otherwise the process gives up its address."""

    request: Literal["check"]
    unsaved: Mapping[str, str]


WarmRequest = Fork | Learn | Check
