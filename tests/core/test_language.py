"""Every kind of function is traced, with the right blocks and values."""

import pytest


def trace_of(project, code, function, example):
    report = project.write({"m.py": code}).trace(f"m.py::{function}", example)
    assert report.outcome == "failure", report.error
    return report.findings[0].trace


def changes(trace):
    return [(step.line, step.changed) for step in trace.steps]


def test_blocks_follow_the_control_flow(project):
    code = """
    def f(xs):
        n = 0; seen = []
        for x in xs:
            if x < 0: continue
            seen.append(x)
        else:
            n = len(seen)
        while n > 0: n -= 1
        return n
    """
    assert changes(trace_of(project, code, "f", "f([-1, 2]) == 9")) == [
        (2, {"n": "0", "seen": "[]"}),
        (3, {"x": "-1"}),
        (4, {}),
        (4, {}),
        (3, {"x": "2"}),
        (4, {}),
        (5, {"seen": "[2]"}),
        (3, {}),
        (7, {"n": "1"}),
        (8, {}),
        (8, {"n": "0"}),
        (8, {}),
        (9, {}),
    ]


def test_match_with_and_try(project):
    code = """
    from contextlib import nullcontext
    def f(point):
        match point:
            case (0, y): kind = "axis"
            case _: kind = "plane"
        with nullcontext(5) as five:
            try:
                ratio = five / 0
            except ZeroDivisionError as error:
                ratio = None
            finally:
                done = [n for n in range(2)]
        return ratio
    """
    assert changes(trace_of(project, code, "f", "f((0, 3)) == 1")) == [
        (3, {"y": "3"}),
        (4, {"kind": "'axis'"}),
        (6, {"five": "5"}),
        (8, {"error": "ZeroDivisionError('division by zero')"}),
        (10, {"ratio": "None"}),
        (12, {"done": "[0, 1]"}),
        (13, {}),
    ]


KINDS = """
import asyncio, functools, threading
def logged(function):
    @functools.wraps(function)
    def wrapper(*args):
        y = args[0] + 1
        return function(y - 1)
    return wrapper
class Base:
    def method(self, x): return x
class K(Base):
    __secret = 1
    def method(self, x):
        y = super().method(x) + self.__secret
        return y
    @classmethod
    def of_class(cls, x):
        y = x + 1
        return y
    @staticmethod
    def static(x):
        y = x + 1
        return y
    @property
    def size(self):
        y = 2
        return y
    @size.setter
    def size(self, value): pass
@logged
@functools.cache
def decorated(x):
    y = x + 1
    return y
def outer(x):
    def inner():
        y = x + 1
        return y
    return inner()
def generator(x):
    y = x + 1
    yield y
async def coroutine(x):
    await asyncio.sleep(0)
    y = x + 1
    return y
async def stream(x):
    y = x + 1
    yield y
async def drain(items): return [item async for item in items]
def threaded(x, out):
    y = x + 1
    out.append(y)
def in_thread():
    out = []
    thread = threading.Thread(target=threaded, args=(1, out)); thread.start(); thread.join()
    return out
def introspective(x):
    global G
    G = names = locals()
    y = x + 1
    if y: z = 0
    return y
"""


@pytest.mark.parametrize(
    ("function", "call"),
    [
        ("K.method", "K().method(1)"),
        ("K.of_class", "K.of_class(1)"),
        ("K.static", "K.static(1)"),
        ("K.size", "K().size"),
        ("decorated", "decorated(1)"),
        ("logged.wrapper", "decorated(1)"),
        ("outer.inner", "outer(1)"),
        ("generator", "next(generator(1))"),
        ("coroutine", "await coroutine(1)"),
        ("stream", "await drain(stream(1))"),
        ("threaded", "in_thread()"),
        ("introspective", "introspective(1)"),
    ],
)
def test_kinds_of_function(project, function, call):
    assert trace_of(project, KINDS, function, f"{call} == 9").steps[-1].values["y"] == "2"


def test_each_recursive_call_keeps_its_own_values(project):
    code = """
    def fact(n):
        if n == 0:
            return 2
        rest = fact(n - 1)
        return n * rest
    """
    trace = trace_of(project, code, "fact", "fact(2) == 2")
    assert [(call.text, call.returned, call.parent) for call in trace.calls] == [
        ("fact(n=2)", "4", None),
        ("fact(n=1)", "2", 0),
        ("fact(n=0)", "2", 1),
    ]
    assert [step.values for step in trace.steps if step.line == 4] == [{"n": "2", "rest": "2"}, {"n": "1", "rest": "2"}]


def test_calls_to_the_project_show_arguments_and_results(project):
    project.write({"other.py": "def grow(items, by=1):\n    items.append(by)\n    return len(items)\n"})
    code = """
    import json, other
    def f():
        return json.dumps(other.grow([7], by=other.grow([])))
    """
    [step] = trace_of(project, code, "f", "f() == 0").steps
    assert [(call.name, call.arguments, call.result) for call in step.callees] == [
        ("grow", ("[]",), "1"),
        ("grow", ("[7]", "by=1"), "2"),
    ]


def test_a_function_in_a_test_file_or_a_script(project):
    body = "def double(x):\n    y = x + 3\n    return y\n"
    test = "def test_double():\n    assert double(2) == 4\n"
    project.write(
        {"test_it.py": body + test, "my-script.py": body + test + "if __name__ == '__main__':\n    input()\n"}
    )
    for file in ("test_it.py", "my-script.py"):
        [finding] = project.trace(f"{file}::double").findings
        assert (finding.message, finding.test.line) == ("double(x=2) returned 5, expected 4", 5)


def test_the_failing_call_is_picked_from_many(project):
    code = "def f(x):\n    return abs(x)\n"
    trace = trace_of(project, code, "f", "a, b, c = f(1), f(-2), f(3)\nassert -2 == -2 and a == 1\nassert b == -2")
    assert [call.text for call in trace.calls] == ["f(x=-2)"]


LOOP = "def f(n):\n    total = 0\n    for i in range(n):\n        total += i\n    return total\n"


def test_a_run_of_5000_blocks_is_whole(project):
    trace = trace_of(project, LOOP.replace("total = 0", "total = 0\n    if n < 0: pass"), "f", "f(2498) == 0")
    assert (len(trace.steps), trace.total, trace.replayed) == (4999, 4999, False)


def test_a_longer_run_keeps_both_ends_and_says_so(project):
    report = project.write({"m.py": LOOP}).trace("m.py::f", "f(30_000)\nassert f(50_000) == 0")
    trace = report.findings[0].trace
    assert trace.calls[0].text == "f(n=50000)"
    assert (trace.total, trace.replayed) == (100_003, True)
    assert trace.steps[0].values == {"n": "50000", "total": "0"}
    assert trace.steps[-1].values == {"n": "50000", "total": "1249975000", "i": "49999"}
    assert any("replay" in warning for warning in report.warnings)


def test_a_replay_that_diverges_is_not_shown_and_repeats_no_side_effect(project):
    code = LOOP.replace("total = 0", "total = 0\n    with open('log', 'a') as log: log.write('ran')")
    report = project.write({"m.py": code}).trace("m.py::f", "f(9000) == 0")
    assert report.findings[0].trace.steps[-1].index < 5000
    assert any("went another way" in warning for warning in report.warnings)


def test_a_block_ends_at_the_line_that_raised(project):
    code = """
    def f():
        try:
            a = 1 / 0
            b = 2
        except ZeroDivisionError:
            c = [][0]
            return c
    """
    assert [(step.line, step.end_line) for step in trace_of(project, code, "f", "f()").steps] == [(3, 3), (6, 6)]


def test_an_exception_that_the_test_caught_is_not_the_failure(project):
    example = "try: f()\nexcept KeyError as error:\n    assert error.args == ('b',)"
    [finding] = project.write({"m.py": "def f():\n    raise KeyError('a')\n"}).trace("m.py::f", example).findings
    assert finding.message == "f() raised KeyError('a'), and the test got ('a',), expected ('b',)"


def test_the_expected_value_may_come_first(project):
    [finding] = project.write({"m.py": "def f():\n    return 1\n"}).trace("m.py::f", "assert 4 == f() + 1").findings
    assert (finding.expected, finding.actual) == ("4", "2")


def test_a_name_says_which_side_is_expected(project):
    test = "from m import f\ndef test_f():\n    want = 'ab'\n    assert want == 'a' + f()\n"
    project.write({"m.py": "def f():\n    return 'c'\n", "test_m.py": test})
    finding = project.trace("m.py::f").findings[0]
    assert (finding.expected, finding.actual) == ("'ab'", "'ac'")


def test_a_value_from_the_table_of_cases_is_the_expected_one(project):
    test = """
    import pytest, m
    @pytest.mark.parametrize("word, sizes", [("ab", [1, 1])])
    def test(word, sizes):
        assert sizes == [len(part) for part in m.split(word)]
    """
    finding = project.write({"m.py": "def split(word):\n    return [word]\n", "test_m.py": test}).trace("m.py::split")
    assert (finding.findings[0].expected, finding.findings[0].actual) == ("[1, 1]", "[2]")
