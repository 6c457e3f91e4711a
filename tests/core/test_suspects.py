"""Suspects come from the whole project, each with a reason that is true of it."""

import subprocess
from dataclasses import replace

import pytest

from assertdebug.source.files import read_source

SHOP = {
    "shop/__init__.py": "",
    "shop/money.py": """
        def cents(text):
            whole, _, part = text.partition(".")
            if not part:
                return int(whole) * 100
            return int(whole) * 100 + int(part[0]) * 10
    """,
    "shop/lines.py": "from shop.money import cents\ndef cost(row):\n    return cents(row[1])\n",
    "shop/cart.py": "from shop.lines import cost\ndef total(rows):\n    return max(map(cost, rows))\n",
    "test_cart.py": """
        from shop.cart import total
        def test_one(): assert total([("tea", "2")]) == 200
        def test_two(): assert total([("tea", "2"), ("bun", "3")]) == 300
        def test_three(): assert total([("tea", "2.55")]) == 255
    """,
}
TWINS = {
    "m.py": "def left(x):\n    return x + 1\ndef right(x):\n    return x + 2\n",
    "test_m.py": "from m import *\ndef test_it():\n    assert [left(1) * right(1)] == [7]\n",
}


def first(report):
    assert not report.error
    return report.suspects[0]


@pytest.mark.parametrize("check", ["'Ann' in", "'<b>nn' not in"])
def test_a_search_of_a_page_blames_the_view_that_made_that_page(project, check):
    code = """
        def home(name):
            return "<html><head>" * 40 + "Welcome"
        def card(name):
            return "<html><head>" * 9 + "<b>" + name[1:]
        def serve(view, name):
            return view(name).encode()
    """
    test = f"from m import *\ndef test_it():\n    serve(home, '')\n    assert {check} serve(card, 'Ann').decode()\n"
    report = project.write({"m.py": code, "test_m.py": test}).debug_tests()
    assert [one.function for one in report.suspects if "first appears" in one.reason] == ["card"]
    assert first(report).function == "card"


def test_the_wrong_value_is_followed_three_calls_down(project):
    report = project.write(SHOP).debug_tests()
    suspect, (finding,) = first(report), report.findings
    assert (suspect.function, suspect.line) == ("cents", 5)
    assert "none of 2 passing tests does" in suspect.reason and "250 first appears in its result" in suspect.reason
    assert (finding.path, finding.span.start.line) == (suspect.path, 5)
    assert finding.message.endswith("returned 250, which reached the test. The test expected 255")
    assert finding.trace.steps[0].values["part"] == "'55'"
    path = finding.calls.path_to(finding.calls.calls[finding.shown_call])
    assert [call.function for call in path] == ["test_three", "total", "cost", "cents"]


def test_a_wrong_value_is_followed_through_the_object_that_held_it(project):
    code = """
    class Stock:
        def __init__(self):
            self.counts = {}
        def put(self, name, count):
            self.counts[name] = count * 11
        def get(self, name):
            return self.counts[name]
    """
    test = "from m import *\ndef test_it():\n    s = Stock()\n    s.put('a', 2)\n    assert s.get('a') == 2\n"
    suspects = project.write({"m.py": code, "test_m.py": test}).debug_tests().suspects
    reasons = {suspect.function: suspect.reason for suspect in suspects[:2]}
    assert "changed an object that the wrong value came from" in reasons["Stock.put"]


def test_a_constant_of_another_file_is_a_suspect(project):
    files = {
        "rates.py": "import os\nVAT = 0.02\n",
        "m.py": "from rates import VAT\ndef tax(x):\n    return x * VAT\n",
        "test_m.py": "from m import tax\ndef test_it():\n    assert tax(100) == 20\n",
    }
    constant = next(one for one in project.write(files).debug_tests().suspects if one.function == "VAT")
    assert (constant.path.name, constant.line, constant.reason) == ("rates.py", 2, "tax reads it")


def test_what_changed_since_the_last_commit_comes_first_saved_or_not(project):
    project.write(TWINS)
    for command in ("init", "add .", "-c user.name=t -c user.email=t@example.org commit -m first"):
        subprocess.run(["git", *command.split()], cwd=project.root, check=True, capture_output=True)
    source = read_source(project.root / "m.py")
    unsaved = project.debug_tests(buffers=(replace(source, text=source.text.replace("x + 1", "x + 3")),))
    saved = project.write({"m.py": source.text.replace("x + 2", "x + 4")}).debug_tests()
    for report, place in ((unsaved, ("left", 2)), (saved, ("right", 4))):
        assert (first(report).function, first(report).line) == place
        assert ["changed since the last commit" in one.reason for one in report.suspects] == [True, False]


def test_a_function_whose_parameters_do_not_fit_is_a_suspect_though_it_never_ran(project):
    files = {
        "low.py": "def pad(text):\n    return text\n",
        "m.py": "from low import pad\ndef show(x):\n    return pad(x, width=3)\n",
        "test_m.py": "from m import show\ndef test_it():\n    assert show('a')\n",
    }
    reasons = {one.function: one.reason for one in project.write(files).debug_tests().suspects}
    assert "do not fit the call" in reasons["pad"] and "TypeError was raised here" in reasons["show"]


def test_a_start_at_a_function_finds_the_fault_in_one_that_it_never_calls(project):
    code = "def parse(text):\n    return [int(word) + 1 for word in text.split()]\ndef top(xs):\n    return max(xs)\n"
    test = "from m import *\ndef test_a(): assert top(parse('1 5')) == 5\ndef test_b(): assert top([2, 9]) == 9\n"
    report = project.write({"m.py": code, "test_m.py": test}).debug("m.py::top", budget=30)
    assert first(report).function == "parse" and "an edit here mends the failure" in first(report).reason
    assert "def top(xs):\n    return max(xs)" in report.fixes[0].candidate.changes[0].after.text


def test_failures_that_crash_on_one_line_have_one_cause_even_where_a_client_catches_it(project):
    code = """
        def parse(words):
            days = []
            for word in words:
                if word != "--late":
                    days.append(int(word) if word.isdigit() else None)
            return days
        def latest(days):
            return max(days)
        def main(words):
            print(latest(parse(words)))
    """
    tests = """
        from m import latest, main
        def exit_code(*words):
            try:
                return main(words) or 0
            except Exception:
                return 1
        def test_fine(): assert exit_code("1", "2") == 0
        def test_option():
            assert exit_code("--late", "1", "never") == 0
        def test_direct(): assert latest([1, None]) == 1
    """
    report = project.write({"m.py": code, "test_m.py": tests}).debug_tests("test_m.py::test_option")
    assert any(one.function == "latest" and "TypeError was raised here" in one.reason for one in report.suspects[:2])
    report = project.debug_tests()
    assert len(report.causes) <= 1 and first(report).function == "latest"
