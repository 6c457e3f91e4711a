import asyncio

import pytest

from assertdebug.api import add_assertions, remove_assertions
from tests.support.scripted_model import ScriptedModel, fenced

TOTAL = '''
    def total(xs: list[int]) -> int:
        """Add up the numbers.

        >>> total([1, 2])
        3
        """
        s = 0
        for i in range(len(xs)):
            s += xs[i]
        return s
'''


def added(project, text, name, *examples, **fields):
    """The report, and the text with the assertions."""
    project.write({"m.py": text})
    report = asyncio.run(add_assertions(project.request(f"m.py::{name}", *examples, **fields)))
    assert report.fixes, (report.error, report.warnings)
    return report, report.fixes[0].candidate.changes[0].after.text


def loaded(text, name):
    namespace = {}
    exec(text, namespace)
    return namespace[name]


def test_added_assertions_catch_a_later_bug_are_added_once_and_come_out_again(project):
    report, text = added(project, TOTAL, "total", assertion_density="dense")
    original = project.read("m.py")
    assert {assertion.kind for assertion in report.assertions} == {"input", "invariant", "output"}
    assert "assert s == sum(xs[:i + 1])" in text
    assert loaded(text, "total")([5, -7, 100]) == 98

    project.write({"m.py": text})
    assert not asyncio.run(add_assertions(project.request("m.py::total"))).fixes
    removal = asyncio.run(remove_assertions(project.request("m.py::total"))).fixes[0]
    assert removal.candidate.changes[0].after.text == original

    project.write({"m.py": text.replace("s += xs[i]", "s = xs[i]")})
    finding = project.trace("m.py::total").findings[0]
    assert "sum(xs[:i + 1])" in project.read("m.py").splitlines()[finding.span.start.line - 1]
    assert "s=2" in finding.message


def test_assertions_use_up_no_iterator(project):
    text = """
        def doubled(xs):
            out = []
            for x in xs:
                out.append(2 * x)
            return out
    """
    report, text = added(project, text, "doubled", "doubled([1, 3]) == [2, 6]", assertion_density="dense")
    assert any("xs" in assertion.expression for assertion in report.assertions)
    assert loaded(text, "doubled")(x for x in (1, 2, 3)) == [2, 4, 6]


def test_assertions_allow_a_default_that_the_hint_does_not(project):
    text = "def clip(n: int, limit: int = None) -> int:\n    return n if limit is None else min(n, limit)\n"
    _, text = added(project, text, "clip", assertion_density="dense")
    assert [loaded(text, "clip")(n) for n in (-4, 0, 9)] == [-4, 0, 9]


def test_a_documented_demand_is_written_unless_the_function_handles_it(project):
    text = '''
        def share(total: int, people: int) -> int:
            """total must be non-negative. people must be positive."""
            if total < 0:
                raise ValueError(total)
            return total // people
    '''
    report, text = added(project, text, "share", assertion_density="sparse")
    assert [item.expression for item in report.assertions if item.kind == "input"] == ["people > 0"]
    with pytest.raises(ValueError, match="-1"):
        loaded(text, "share")(-1, 2)


def test_a_method_gets_what_it_conserves(project):
    text = """
        class Queue:
            def __init__(self, waiting):
                self.waiting, self.served = list(waiting), []

            def serve(self, count):
                while self.waiting and count > 0:
                    self.served.append(self.waiting.pop(0))
                    count -= 1
    """
    test = "from m import Queue\ndef test():\n    for n in range(6):\n        Queue('abcde'[:n]).serve(2)\n"
    project.write({"test_m.py": test})
    _, text = added(project, text, "Queue.serve")
    assert "len(self.waiting) + len(self.served) == old_waiting_count + old_served_count" in text
    with pytest.raises(AssertionError):
        loaded(text.replace(".pop(0)", "[0]"), "Queue")("abc").serve(2)


INDEX = """
    class Index:
        def __init__(self, words):
            self.__words, self.__lengths = [], []
            self.extend(words)

        def extend(self, words, loud=False):
            for word in words:
                if word.strip():
                    self.__words.append(word)
                    self.__lengths.append(len(word))
            if str(loud)[::-1] == "yrev":
                print("extended")
"""


def test_a_method_keeps_its_private_collections_in_step_whatever_an_unrelated_branch_does(project):
    test = "import m\ndef test():\n    for n in range(6):\n        m.Index('ab c'[:n]).extend('x y'[: n % 4])\n"
    _, text = added(project.write({"test_m.py": test}), INDEX, "Index.extend")
    assert "assert len(self.__words) == len(self.__lengths)" in text
    with pytest.raises(AssertionError):
        loaded(text.replace("self.__lengths.append(len(word))", "pass"), "Index")("abc")


def test_what_is_split_in_two_adds_up_and_the_return_stays_as_it_is(project):
    text = """
        def parted(xs: list[int]):
            odd, even = [], []
            for x in xs:
                if x % 2:
                    odd.append(x)
                else:
                    even.append(x)
            return odd, even
    """
    _, text = added(project, text, "parted", assertion_density="sparse")
    assert "assert len(odd) + len(even) == len(xs)" in text and text.endswith("    return odd, even\n")


def test_no_length_is_taken_of_what_may_be_an_iterator(project):
    text = "def doubled(xs):\n    out = []\n    for x in xs:\n        out.append(2 * x)\n    return out\n"
    report = asyncio.run(add_assertions(project.write({"m.py": text}).request("m.py::doubled", "doubled([1]) == [2]")))
    assert (report.assertions, report.error) == ((), "")


def test_a_short_function_stays_short(project):
    text = "def clamp(x: int, low: int, high: int):\n    if x < low:\n        return low\n    return min(x, high)\n"
    assert len(added(project, text, "clamp")[1].splitlines()) == 6


def test_a_merge_keeps_its_rows(project):
    text = "def priced(orders, prices):\n    rows = orders.merge(prices, on='sku', how='left')\n    return rows\n"
    test = """
        import pandas as pd, m
        def test():
            orders, prices = pd.DataFrame({"sku": [1, 2, 2]}), pd.DataFrame({"sku": [1, 2], "price": [5, 6]})
            assert m.priced(orders, prices)["price"].sum() == 17
    """
    project.write({"test_m.py": test})
    assert "assert len(rows) == len(orders)" in added(project, text, "priced")[1]


def test_the_docstring_may_name_an_argument(project):
    text = 'def f(xs: list[int], pad: str) -> list[str]:\n    """Same length as xs."""\n'
    text += "    return [pad + str(x) for x in xs]\n"
    assert [item.expression for item in added(project, text, "f")[0].assertions] == ["len(result) == len(xs)"]


@pytest.mark.parametrize(
    "text",
    [
        "def f(part: int, total: int) -> int:\n    if total <= 0:\n        return 0\n    return 100 * part // total\n",
        "def f(out: list[str], s: str) -> None:\n    out.append(s)\n",
        "def f(scheme: str, host: str) -> str:\n    out = [scheme]\n    if host:\n        out += ['/', host]\n"
        "    return ''.join(out)\n",
    ],
)
def test_types_coincidences_and_the_line_above_are_not_asserted(project, text):
    report = asyncio.run(add_assertions(project.write({"m.py": text}).request("m.py::f")))
    assert (report.assertions, report.error) == ((), "")


def test_only_a_models_sound_assertions_reach_the_file(project):
    reply = fenced("""
def no_larger(value, limit):
    return abs(value) <= limit
# input
assert len(xs) > 1
assert len(xs) < 500
# output
assert no_larger(result, sum(map(abs, xs))), "too large"
assert result >= 0
assert len(xs) >= 0 or result == 0
assert result == 4
assert xs.pop() is not None
assert result ==== sum(xs)
assert undefined > result
assert all(result == result for _ in range(10**12))
""")
    with ScriptedModel(reply) as server:
        report, text = added(project, TOTAL, "total", model=server.model())
    from_model = [item.expression for item in report.assertions if item.origin == "model"]
    assert from_model == ["no_larger(result, sum(map(abs, xs)))"]
    assert [loaded(text, "total")(xs) for xs in ([], [-3], [1] * 600)] == [0, -3, 600]


def test_a_model_may_say_what_a_method_does_to_its_object(project):
    text = "class Tally:\n    total = 0\n    def add(self, xs):\n        for x in xs:\n            self.total += x\n"
    project.write({"test_m.py": "import m\ndef test():\n    t = m.Tally()\n    for n in range(9): t.add([n, 2])\n"})
    with ScriptedModel(fenced("# output\nassert self.total - old_total == sum(xs)\n")) as server:
        _, text = added(project, text, "Tally.add", model=server.model())
    assert "old_total = self.total" in text
    with pytest.raises(AssertionError):
        loaded(text.replace("+= x", "= x"), "Tally")().add([1, 2])


def test_a_model_is_told_where_its_assertions_will_stand_and_may_not_say_the_obvious(project):
    reply = fenced("# output\nassert result == s\nassert abs(result) <= sum(map(abs, xs))\n")
    with ScriptedModel(reply) as server:
        report, _ = added(project, TOTAL, "total", model=server.model())
    assert "will stand just before `return s`" in server.prompts[0]
    from_model = [item.expression for item in report.assertions if item.origin == "model"]
    assert from_model == ["abs(result) <= sum(map(abs, xs))"]


def test_a_function_that_nothing_can_call_gets_an_error(project):
    project.write({"m.py": "def f(db):\n    return db.query()\n"})
    report = asyncio.run(add_assertions(project.request("m.py::f")))
    assert report.outcome == "error"
    assert "example" in report.error


def test_nothing_is_offered_where_no_call_ends_well(project):
    project.write({"m.py": "def last(xs: list[int]) -> int:\n    return xs[len(xs)]\n"})
    report = asyncio.run(add_assertions(project.request("m.py::last", "last([1, 2]) == 2")))
    assert (report.outcome, report.fixes) == ("error", ())


@pytest.mark.parametrize(
    "body",
    [
        "if is_rare(n):\n        return -1\n    return n * n",
        "if is_rare(n): return -1\n    return n * n",
        "return -1 if is_rare(n) else n * n",
        "return not is_rare(n) and n * n + 1 or -1",
        "square = -1\n    if not is_rare(n):\n        square = n * n\n    return square",
        "return min(n * n, [n * n + 1, -1][is_rare(n)])",
        "return {int(x[::-1]): -1 for x in RARE}.get(n, n * n)",
    ],
    ids=["block", "one line", "expression", "or", "no else", "min", "get"],
)
def test_nothing_is_asserted_of_a_result_while_a_branch_is_untried(project, body):
    code = f"RARE = ['7093']\ndef is_rare(n):\n    return str(n)[::-1] in RARE\n\ndef f(n: int) -> int:\n    {body}\n"
    status, report = project.write({"m.py": code}).cli_json("assert", "m.py::f", "--apply", "--density=dense")
    scope = {}
    exec(project.read("m.py"), scope)
    assert (status, scope["f"](3907)) == (0, -1)
    assert "return -1\n" in body or "No input took every way through line" in report["warnings"][0]


def test_rounding_in_a_sum_of_equal_floats_breaks_no_added_assertion(project):
    code = "def f(xs: list[float]):\n    s = 0.0\n    for x in xs:\n        s += x\n    return s / (len(xs) or 1)\n"
    project.write({"m.py": code}).cli_json("assert", "m.py::f", "--apply", "--density=dense")
    scope = {}
    exec(project.read("m.py"), scope)
    assert "assert" in project.read("m.py")
    assert [scope["f"]([x] * 3) for x in (0.1, 0.7)] == pytest.approx([0.1, 0.7])


@pytest.mark.parametrize(
    ("length", "is_asserted"), [("len(self.cells)", True), ("sum(1 for _ in self)", False), ("self.count()", False)]
)
def test_a_length_is_mined_only_where_asking_for_it_does_no_work(project, length, is_asserted):
    text = f"""
        class Row:
            def __init__(self, cells): self.cells = list(cells)
            def __iter__(self): return iter(self.cells)
            def count(self): return len(self.cells)
            def __len__(self): return {length}
            def add(self, cell): self.cells.append(cell)
            def take(self): return self.cells.pop(0)

        class Queue:
            def __init__(self, waiting):
                self.waiting, self.served = Row(waiting), Row("")

            def serve(self, count):
                while self.waiting and count > 0:
                    self.served.add(self.waiting.take())
                    count -= 1
    """
    test = "from m import Queue\ndef test():\n    for n in range(12):\n        Queue('abcde'[: n % 6]).serve(n % 4)\n"
    project.write({"m.py": text, "test_m.py": test})
    report = asyncio.run(add_assertions(project.request("m.py::Queue.serve")))
    assert any("len(self.waiting)" in one.expression for one in report.assertions) == is_asserted, report.assertions
