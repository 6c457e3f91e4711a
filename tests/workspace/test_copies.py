from dataclasses import dataclass

from assertdebug_probe.direct.copies import copied


@dataclass(frozen=True)
class Event:
    __slots__ = ("headers",)
    headers: list


def test_a_frozen_object_with_slots_is_copied():
    event = Event(["host"])
    twin = copied(event)
    assert twin == event and twin.headers is not event.headers
