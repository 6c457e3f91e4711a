"""Rows in the published formats, about functions made up for these tests."""

import gzip
import json

DECLARATION = "def fence_posts(length: int, gap: int) -> int:\n"
DOCSTRING = '    """How many posts a fence needs.\n    >>> fence_posts(4, 2)\n    3\n    """\n'
SOUND = "    spans = length // gap\n    return spans + 1\n"
BUGGY = "    spans = length // gap\n    return spans - 1\n"
TEST = "def check(candidate):\n    assert candidate(4, 2) == 3\n    assert candidate(9, 3) == 4\n"
EXAMPLE_TEST = "def check(fence_posts):\n    assert fence_posts(4, 2) == 3\ncheck(fence_posts)\n"


def human_eval(number=0, **fields):
    row = {"task_id": f"Fence/{number}", "prompt": DECLARATION + DOCSTRING, "entry_point": "fence_posts"}
    return {**row, "canonical_solution": SOUND, "test": TEST, **fields}


def human_eval_fix(number=0, **fields):
    row = {"declaration": DECLARATION, "buggy_solution": BUGGY, "example_test": EXAMPLE_TEST}
    return human_eval(number, **{**row, "bug_type": "operator misuse", **fields})


def human_eval_plus(number=0, **fields):
    return human_eval(number, **{"base_input": [[4, 2]], "plus_input": [[7, 2], [0, 5], [1, 0]], "atol": 0, **fields})


def ldb(number=0, solution=DECLARATION + BUGGY, **fields):
    return human_eval(number, **{"solution": solution, "given_tests": ["assert fence_posts(4, 2) == 3"], **fields})


def mbpp(number=0, **fields):
    tests = ["assert fence_posts(FOUR, 2) == 3", "assert fence_posts(9, 3) == 4"]
    row = {"task_id": number, "text": "Count the posts of a fence.", "code": DECLARATION + SOUND}
    return {**row, "test_setup_code": "FOUR = 4", "test_list": tests, **fields}


def mbpp_plus(number=0, **fields):
    example = "assert widen((1, 2), 3) == (1, 2, 3)"
    row = {"task_id": f"Widen/{number}", "prompt": f'"""\nAdd an item to a tuple.\n{example}\n"""\n', "atol": 0}
    row |= {"entry_point": "widen", "canonical_solution": "def widen(items, item):\n    return items + (item,)\n"}
    return {**row, "assertion": example, "base_input": [[[1, 2], 3]], "plus_input": [[[], 0]], **fields}


def big_code_bench(number=0, imports="import math\n", prompt_field="prompt", **fields):
    test = (
        "import unittest\nclass TestCases(unittest.TestCase):\n    def test_posts(self):\n"
        "        open('scrap.txt', 'w').close()\n        self.assertEqual(fence_posts(9, 3), 4)\n"
    )
    row = human_eval(number, **{"test": test, "libs": ["math"], **fields})
    prompt = imports + row.pop("prompt")
    return {**row, prompt_field: prompt}


def write_rows(path, *rows):
    content = "".join(f"{json.dumps(row)}\n" for row in rows).encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path
