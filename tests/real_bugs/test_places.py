"""Finding and transplanting the places of a fix."""

from itertools import combinations

import pytest

from benchmarks.real_bug_candidates import smallest_cure
from benchmarks.real_bug_places import Extent, Place, changed, extents, transplant

OLDER = """\
import os

__version__ = "1"
LIMIT = 1

class Box:
    size = 1

    def same(self, x):
        return x

    def area(self):
        def side():
            return self.size
        return side() * 2

def outer():
    def inner():
        return 1
    return inner()
"""
NEWER = '''\
import os
from math import ceil, floor

__version__ = "2"
LIMIT: int = 2

def _square(x):
    return floor(x * x)

def unused():
    pass

class Box:
    size = 3

    def same(self, x: int) -> int:
        """Only this and the annotations are new."""
        return x

    def area(self):
        def side():
            return self.size
        return _square(side())

def outer():
    def inner():
        return 2
    return inner()
'''


def test_places_are_functions_and_assignments_whose_meaning_changed():
    assert changed(OLDER, NEWER) == ["LIMIT", "Box.size", "Box.area", "outer.inner"]


def test_a_transplant_brings_what_it_needs_and_no_more():
    fixed = {}
    exec(transplant(["Box.size", "Box.area"], NEWER, OLDER), fixed)
    assert (fixed["Box"]().area(), fixed["LIMIT"], fixed["outer"]()) == (9, 1, 1)
    assert not {"ceil", "unused"} & fixed.keys()


def test_an_extent_leaves_out_nested_functions_that_did_not_change():
    assert extents(Place("a.py", "Box.area"), OLDER, NEWER) == [Extent("a.py", "Box.area", 12, 15, ((13, 14),))]
    assert extents(Place("a.py", "LIMIT"), OLDER, NEWER) == [Extent("a.py", "LIMIT", 4, 4)]


@pytest.mark.parametrize("size", [1, 2, 3])
def test_bisection_finds_one_or_two_needed_places(size):
    pool = [Place("a.py", name) for name in "abcdef"]
    for needed in combinations(pool, size):
        assert smallest_cure(pool, set(needed).issubset) == (list(needed) if size < 3 else [])
