"""`assertdebug verify` says what a change does, and changes nothing."""

import subprocess
import sys

import pytest

FEES = """
def fee(weight, rush=False):
    cents = 100 + 20 * weight
    if weight >= 10:
        cents -= 50
    return cents * 2 if rush else cents
"""
TESTS = """
from fees import fee

def test_light():
    assert fee(1) == 120

def test_heavy():
    assert fee(20, True) == 900
"""
CART = """
import threading

class Cart:
    def __init__(self, limit):
        self.items, self.limit, self.lock = [], limit, threading.Lock()

    def add(self, name):
        with self.lock:
            if len(self.items) < self.limit:
                self.items.append(name)
"""


@pytest.fixture
def shop(project):
    return project.commit({"fees.py": FEES, "test_fees.py": TESTS})


def verify(project, *arguments):
    return project.cli_json("verify", "--python", sys.executable, "--budget", "120", *arguments)


def test_a_boundary_that_no_test_has_is_shown_and_nothing_is_changed(shop):
    shop.write({"fees.py": FEES.replace(">=", ">")})
    (shop.root / "test_fees.py").touch()
    before = shop.files()
    status, report = verify(shop)
    [difference], [compared] = report["differences"], report["compared"]
    assert (status, difference["function"], difference["file"]) == (0, "fee", "fees.py")
    assert (difference["call"], difference["before"], difference["after"]) == (
        "fee(10)",
        "returned 250",
        "returned 300",
    )
    assert difference["test"] == "fee(10) == 300"
    assert compared["calls"] > 20 and not any(report["tests"].values()) and not report["unrun"]
    shown = shop.cli("verify", "--python", sys.executable).stdout
    assert "cents = 250" in shown.partition("Now:")[0] and "cents = 300" in shown.partition("Now:")[2]
    assert shop.files() == before


def test_functions_of_one_name_are_told_apart_by_their_files(project):
    project.commit({"air.py": FEES, "sea.py": FEES})
    project.write(dict.fromkeys(["air.py", "sea.py"], FEES.replace(">=", ">")))
    shown = project.cli("verify", "--python", sys.executable, "--budget", "120").stdout
    assert "fee in air.py ran on" in shown and "fee in sea.py ran on" in shown


def test_a_test_that_changes_its_outcome_rules_out_saying_that_nothing_differs(project):
    text = "import os\n\ndef fee(weight: int):\n    return weight + int(os.environ.get('TAX', 0))\n"
    test = (
        "import fees\ndef test_levy(monkeypatch):\n    monkeypatch.setenv('LEVY', '1')\n    assert fees.fee(1) == 2\n"
    )
    project.commit({"fees.py": text, "test_fees.py": test}).write({"fees.py": text.replace("TAX", "LEVY")})
    shown = " ".join(project.cli("verify", "--python", sys.executable, "--budget", "120").stdout.split())
    assert shown.endswith("No test broke. Behaviour has changed in 1 test, though in no call that was compared.")


def test_an_object_that_notes_when_it_was_made_can_be_compared(project):
    text = """
import time
class Meter:
    def __init__(self):
        self.made, self.alarms = time.time_ns(), 0
    def read(self, level: int) -> None:
        if level >= 10:
            self.alarms += 1
"""
    project.commit({"m.py": text, "test_m.py": "import m\ndef test():\n    m.Meter().read(1)\n"})
    shown = project.write({"m.py": text.replace(">=", ">")}).cli("verify", "--python", sys.executable).stdout
    [difference] = [line for line in shown.splitlines() if "difference: " in line]
    assert "read(10)" in difference and "self.alarms" in difference and "made" not in difference


@pytest.mark.parametrize(
    "text",
    [
        FEES.replace("100 + 20 * weight", "(\n        100 + 20*weight  # base\n    )").replace("\n", "\r\n"),
        FEES.replace("100 + 20 * weight", "base(weight)") + "def base(weight):\n    return 20 * (weight + 5)\n",
        FEES.replace("rush=False", "rush=False, *, note=''"),
    ],
)
def test_a_change_of_form_shows_no_difference(shop, text):
    status, report = verify(shop.write({"fees.py": text.encode()}))
    assert (status, report["differences"], report["unrun"]) == (0, [], [])


def test_chance_is_no_difference(project):
    text = "import os\n\ndef toss(sides):\n    return os.urandom(1)[0] % 2 + sides\n"
    project.commit({"dice.py": text, "test_dice.py": "from dice import toss\ndef test_toss(): assert toss(2)\n"})
    assert verify(project.write({"dice.py": text.replace("% 2", "% 2 * 1")}))[1]["differences"] == []


def test_tests_are_sorted_by_what_the_change_does_to_them(shop):
    more = "def test_free():\n    assert fee(0) == 90\n\ndef test_never():\n    assert fee(2) == 0\n"
    shop.commit({"test_fees.py": TESTS + more}).write({"fees.py": FEES.replace("100 + 20", "90 + 30")})
    status, report = verify(shop)
    names = {state: [name.partition("::")[2] for name in ids] for state, ids in report["tests"].items()}
    assert names == {"mended": ["test_free"], "broken": ["test_heavy"], "still_failing": ["test_never"], "not_run": []}
    assert status == 1 and report["findings"][0]["file"] == "test_fees.py"


def test_a_method_is_compared_on_the_tests_objects_and_by_what_it_leaves(project):
    test = "from cart import Cart\ndef test_add():\n    cart = Cart(3)\n    cart.add('tea')\n    assert cart.items\n"
    project.commit({"cart.py": CART, "test_cart.py": test}).write({"cart.py": CART.replace("<", "<=")})
    [difference] = verify(project)[1]["differences"]
    assert difference["function"] == "Cart.add" and "left self.items as [] before" in difference["message"]
    assert difference["test"] is None


def test_a_constant_and_a_default_are_seen_through_the_function(shop):
    text = "BASE = 100\nTOP = BASE + 900\n" + FEES.replace("return cents * 2", "return min(TOP, cents * 2)")
    shop.commit({"fees.py": text})
    for edited in (text.replace("BASE = 100", "BASE = 150"), text.replace("rush=False", "rush=True")):
        assert [one["function"] for one in verify(shop.write({"fees.py": edited}))[1]["differences"]] == ["fee"]


def test_changed_lines_that_nothing_ran_are_named(shop):
    edited = FEES.replace("    return", "    if cents is None:\n        cents = 0\n    return")
    report = verify(shop.write({"fees.py": edited, "rates.py": "RATE = 3\n"}))[1]
    assert [(one["file"], one["line"]) for one in report["unrun"]] == [("fees.py", 6), ("rates.py", 1)]
    assert "The change adds rates.py" in report["checked"]


def test_a_new_signature_and_a_new_function_are_not_passed_off_as_compared(shop):
    edited = FEES.replace("weight", "kilos") + "def tax(cents):\n    return cents // 5\n"
    status, report = verify(shop.write({"fees.py": edited}))
    reasons = {one["function"]: one["why_none"] for one in report["compared"]}
    assert reasons == {
        "fee": "its parameters changed, from (weight, rush=False) to (kilos, rush=False)",
        "tax": "it is new",
    }
    assert status == 0


def test_a_deleted_module_breaks_what_imports_it(shop):
    shop.commit({"test_plain.py": "def test_plain():\n    import fees\n"})
    (shop.root / "fees.py").unlink()
    status, report = verify(shop)
    assert status == 1 and "test_plain.py::test_plain" in report["tests"]["broken"]
    assert report["compared"][0]["why_none"] == "the change removes it"


def test_a_test_that_is_bent_or_removed_is_pointed_out(shop):
    shop.write({"fees.py": FEES.replace("50", "60"), "test_fees.py": TESTS.partition("def test_heavy")[0]})
    status, report = verify(shop)
    assert status == 0 and report["tests"]["not_run"] == ["test_fees.py::test_heavy"]
    assert "assert fee(20, True) == 900" in report["warnings"][0]


def test_a_patch_is_checked_against_the_files_or_a_revision_and_applied_only_if_asked(shop, tmp_path):
    patch = tmp_path / "change.patch"
    patch.write_text(shop.write({"fees.py": FEES.replace(">=", ">")}).git("diff"))
    status, report = verify(shop, "--patch", patch)
    assert status == 2 and "does not apply" in report["error"]
    assert verify(shop.commit(), "--patch", patch, "--base", "HEAD~1")[1]["differences"][0]["call"] == "fee(10)"
    assert verify(shop, "--base", "HEAD~1")[1]["differences"][0]["call"] == "fee(10)"
    subprocess.run(["rm", "-rf", shop.write({"fees.py": FEES}).root / ".git"], check=True)
    assert verify(shop, "--patch", patch)[1]["differences"] and ">=" in shop.read("fees.py")
    assert verify(shop, "--patch", patch, "--apply")[1]["applied"] and ">=" not in shop.read("fees.py")


def test_a_change_that_writes_a_file_is_stopped_and_is_no_all_clear(shop):
    shop.write({"fees.py": FEES.replace("    cents =", "    open('log.txt', 'w').close()\n    cents =")})
    status, report = verify(shop)
    assert status == 2 and "allow-write" in report["error"] and not (shop.root / "log.txt").exists()


def test_a_test_that_starts_a_program_runs_on_the_users_files_and_never_on_a_patch(shop, tmp_path):
    test = "import subprocess, sys\ndef test_it(): subprocess.run([sys.executable, '-Bc', 'import fees'], check=True)\n"
    shop.commit({"test_child.py": test}).write({"fees.py": FEES.replace(">=", ">")})
    status, report = verify(shop)
    assert (status, report["tests"]["not_run"]) == (0, [])
    (patch := tmp_path / "change.patch").write_text(shop.git("diff"))
    status, report = verify(shop.write({"fees.py": FEES}), "--patch", patch)
    assert (status, report["tests"]["not_run"]) == (2, ["test_child.py::test_it"])


def test_a_closure_is_compared_with_its_variables(project):
    text = "def adder(step):\n    def add(n):\n        return n + step if n < 50 else n\n    return add\n"
    project.commit({"m.py": text, "test_m.py": "from m import adder\ndef test_add(): assert adder(2)(3) == 5\n"})
    [difference] = verify(project.write({"m.py": text.replace("<", "<=")}))[1]["differences"]
    assert (difference["function"], difference["after"]) == ("adder.add", "returned 52")
    helped = text.replace("    def add", "    def plus(n):\n        return n + step\n    def add").replace(
        "n + step if", "plus(n) if"
    )
    assert verify(project.write({"m.py": helped}))[1]["differences"] == []


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("def f(n: int): return n + 1", "def f(n: int): return n + 1\ndef f(n: int): return n * 2", "differs"),
        ("def f(n: int): return [n]", "def f(n: int): return iter([n])", "differs"),
        ("def f(n: int): return n", "async def f(n: int): return n", "differs"),
        ("def f(n: int): return f'at {n:.1f} m'", "def f(n: int): return f'at {n:.2f} m'", "differs"),
        ("def f(n: int): return set([1, 9, n])", "def f(n: int): return set([n, 9, 1])", "alike"),
        ("def f(n: int = 2): return n", "def f(n: int): return n", "its parameters changed"),
        ("def f(n: int): return n", "import functools\n@functools.cache\ndef f(n: int): return n", "its decorators"),
        (
            "import time\ndef f(n: int): return n > 0 and (n * 2, time.time_ns())",
            "import time\ndef f(n: int): return n > 0 and (n * 3, time.time_ns())",
            "another result each time",
        ),
    ],
)
def test_only_what_behaves_as_before_is_said_to(project, old, new, said):
    report = verify(project.commit({"m.py": old + "\n"}).write({"m.py": new + "\n"}))[1]
    [compared] = report["compared"]
    assert said in (compared["why_none"] or ("differs" if report["differences"] else "alike"))


def test_a_constant_is_followed_into_another_module_and_a_main_block_is_not_run(project):
    reader = "from config import LIMIT\ndef ok(n: int): return n < LIMIT\n"
    project.commit(
        {"config.py": "LIMIT = 3\n", "m.py": reader, "test_m.py": "import m\ndef test_ok(): assert m.ok(1)\n"}
    )
    report = verify(project.write({"config.py": "LIMIT = 50\nif __name__ == '__main__':\n    print(LIMT)\n"}))[1]
    assert [(one["file"], one["function"]) for one in report["differences"]] == [("m.py", "ok")]
    assert report["unrun"] == [{"file": "config.py", "line": 3, "end_line": 3}]


def test_a_patch_may_add_files_and_mend_a_syntax_error(shop, tmp_path):
    shop.commit({"fees.py": FEES.replace("10:", "10")})
    added = {
        "tax.py": "def tax(n):\n    return n\n",
        "test_tax.py": "from tax import tax\ndef test_tax(): assert tax(1)\n",
    }
    shop.write({"fees.py": FEES, **added}).git("add", "-A")
    (patch := tmp_path / "change.patch").write_text(shop.git("diff", "--cached"))
    shop.git("reset", "--hard")
    status, report = verify(shop, "--patch", patch, "--apply")
    assert (status, report["applied"], report["error"]) == (0, True, None)
    assert shop.read("tax.py") == added["tax.py"] and "10:" in shop.read("fees.py")


def test_a_changed_data_file_is_no_all_clear_where_a_test_fails(shop):
    shop.commit({"rate.txt": "1", "test_rate.py": "def test_rate():\n    assert open('rate.txt').read() == '1'\n"})
    status, report = verify(shop.write({"rate.txt": "2"}))
    assert status == 2 and "rate.txt" in report["error"]


def test_what_cannot_be_checked_gets_a_clear_answer(project):
    def error(*arguments):
        status, report = verify(project, *arguments)
        assert status == 2
        return report["error"]

    project.write(
        {"fees.py": FEES, "notes.txt": "hello\n", "out.patch": "--- a/../x.py\n+++ b/../x.py\n@@ -1 +1 @@\n-a\n+b\n"}
    )
    assert "no git repository" in error()
    project.git("init", "-q")
    assert "no commit yet" in error()
    status, report = verify(project.commit())
    assert (status, report["checked"]) == (0, ["No file has changed"])
    assert "no revision --nope" in error("--base=--nope")
    assert "no patch" in error("--patch", "notes.txt")
    assert "Cannot read the patch" in error("--patch", "gone.patch")
    assert "outside the project" in error("--patch", "out.patch")
    project.write({"fees.py": "def fee(:\n"})
    assert "Syntax error in fees.py" in error()


def test_a_difference_behind_two_conditions_is_found_by_going_on_from_a_new_way(project):
    text = """
        def route(method, path):
            if method == "PUT":
                if path.endswith("/"):
                    return len(path) > 1
                return None
            return False
    """
    test = "from routes import route\ndef test_get():\n    assert not route('GET', 'home')\n"
    project.commit({"routes.py": text, "test_routes.py": test})
    status, report = verify(project.write({"routes.py": text.replace("> 1", ">= 1")}))
    assert (status, [one["call"] for one in report["differences"]]) == (0, ["route('PUT', '/')"])
