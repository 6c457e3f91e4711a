import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assertdebug.assertions import model_replies
from assertdebug.llm.replies import code_blocks, json_objects, requested_packages, without_reasoning
from assertdebug.llm.reply_edits import edit_from_reply
from assertdebug.repair.model.block_review import opinions_in
from assertdebug.source.drafts import UnusableCode
from assertdebug.source.targets import find_target
from assertdebug.values.text import SourceText
from assertdebug.values.trace import Step

SEEDED = settings(derandomize=True, max_examples=200, deadline=None, database=None)
TARGET = find_target(SourceText(Path("a.py"), "def f(x):\n    return 0\n"), "f")
STEPS = [Step(index, 0, index + 2, index + 2, {}, {}) for index in (0, 7)]

CODE = st.sampled_from(
    [
        "def f(x):\n    return x + 1\n",
        "import re\n\n\ndef f(x):\n    return re.sub('```', '', x)\n",
        'def f(x):\n    text = """\n```\n"""\n    return text\n',
        "def f(x):\n    if x:\n        return '<think>'\n\n    return '</think>'\n",
    ]
)
PROSE = st.lists(
    st.sampled_from(["Here is the fix:", "", "Use `f(x)` as before.", "1. It's {wrong}.", "import matters: see é😀"]),
    max_size=3,
).map(lambda lines: "".join(f"{line}\n" for line in lines))
REASONING = st.sampled_from(["", "<think>\n```python\ndef f(x): return 2\n```\n</think>\n", "Hm.\n</think>\n"])
FENCES = st.sampled_from(
    [("```python\n", "```\n"), ("```\n", "```\n"), ("~~~py\n", "~~~\n"), ("````Python \n", "````\n")]
)
OTHER = st.sampled_from(["", "```bash\npytest -q\n```\n", "```python\nprint(f(1))\n```\n", "```\n>>> f(1)\n2\n```\n"])


@SEEDED
@given(REASONING, PROSE, FENCES, CODE, PROSE, OTHER, st.sampled_from(["\n", "\r\n"]))
def test_the_code_is_found_whatever_surrounds_it(reasoning, before, fences, code, after, other, newline):
    reply = f"{reasoning}{before}{fences[0]}{code}{fences[1]}{after}{other}".replace("\n", newline)
    assert code_blocks(without_reasoning(reply))[0] == code
    assert edit_from_reply(TARGET, without_reasoning(reply)).after.text == code.replace(
        "\n\n    return", "\n    return"
    )


@SEEDED
@given(PROSE, CODE.filter(lambda code: "\n```" not in code), PROSE)
def test_code_without_a_fence_is_found(before, code, after):
    assert code_blocks(before + code + after) == [code]


PIECES = [
    "```",
    "```python\n",
    "\n",
    "def f(x):",
    "    ",
    "{",
    "}",
    "'",
    '"""',
    "<think>",
    "\\",
    "\0",
    "return x",
    "\f",
]


@SEEDED
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join))
def test_any_reply_gives_valid_code_or_a_reason(reply):
    assert opinions_in(reply, STEPS) == ()
    with suppress(UnusableCode):
        compile(edit_from_reply(TARGET, without_reasoning(reply)).after.text, "a.py", "exec")


@SEEDED
@given(PROSE, st.lists(st.dictionaries(st.text(max_size=3), st.text(max_size=5) | st.booleans()), max_size=3), PROSE)
def test_json_is_found_among_prose(before, objects, after):
    assert json_objects(before + json.dumps(objects, indent=1) + after) == objects


@pytest.mark.parametrize(
    "reply",
    [
        "1. Do this:\n   ```python\n   def f(x):\n       return x\n   ```",
        "Sure: ```python\ndef f(x):\n    return x```",
        "```python\ndef f(x):\n    return x",
    ],
)
def test_untidy_fences(reply):
    assert code_blocks(reply) == ["def f(x):\n    return x\n"]


def test_half_of_a_broken_function_is_not_taken():
    assert code_blocks("def f(x):\n    y = 1\n    return (y") == []


@pytest.mark.parametrize(
    "reply",
    [
        '{"block": 2, "correct": false, "explanation": "Off by\\none."}\n{"block": 3, "correct": true}\n{"block": 1,',
        "{'block': 'BLOCK-2', 'correct': 'False', 'explanation': 'Off by one.'}",
        '```json\n{"verdicts": [{"block": "2", "correct": false, "explanation": "Off by one."}, 4]}\n```',
    ],
)
def test_verdicts_are_tied_to_their_steps(reply):
    [opinion] = opinions_in(reply, STEPS)
    assert (opinion.step, opinion.line, opinion.correct, opinion.reason) == (7, 9, False, "Off by one.")


def test_requested_packages():
    reply = "Run `pip install -U left-pad>=2 numpy`.\n**Requirements:** scipy, numpy\nRequirements: none"
    assert requested_packages(reply) == ["left-pad", "numpy", "scipy"]


def test_a_testers_unittest_checks_become_cases():
    reply = """```python
class TestF(unittest.TestCase):
    def test_it(self):
        self.assertEqual(f(1), 2, "a message")
        self.assertFalse(f(0) or f(-1))
        self.assertEqual(
            f(2), 1 if f(1) else 0
        )
        self.assertRaises(TypeError, f(None))
        self.assertEqual(f(3))
        self.assertEqual(f(open("x", "w")), 1)
```"""
    codes = [case.code for case in model_replies.tests_in(TARGET, reply)]
    assert codes == ["f(1) == 2", "not (f(0) or f(-1))", "f(2) == (1 if f(1) else 0)"]


@pytest.mark.parametrize(
    ("top", "added"),
    [("", True), ("import heapq\n", False), ("from queues import *\n", False), ("heapq = Heaps()\n", False)],
)
@pytest.mark.parametrize("margin", ["", "    "])
def test_a_standard_module_that_the_model_forgot_is_imported(top, added, margin):
    text = top + "class C:\n" * bool(margin) + f"{margin}def f(array):\n{margin}    return 0\n"
    target = find_target(SourceText(Path("a.py"), text), text.count("\n"))
    body = "heapq.nlargest(numpy.size(array), array.copy())"
    after = edit_from_reply(target, f"```python\n{margin}def f(array):\n{margin}    return {body}\n```").after.text
    assert after.removeprefix("import heapq\n" * added).lstrip() == text.replace("return 0", f"return {body}")
    assert after.startswith("import heapq\n" * added)
