"""The repair loop, with real child processes. The model is scripted, so nothing here measures repair quality."""

import json
import socket
from dataclasses import replace
from functools import partial

import pytest

from assertdebug.bench.experiment import STRATEGIES
from assertdebug.bench.first_draft import generate
from tests.support.scripted_model import ScriptedModel, error, fenced
from tests.support.stages import in_run

LDB = replace(STRATEGIES["ldb"], debugpy=False)
FEEDBACK = replace(LDB, repair="feedback")
PYCAPSULE = replace(LDB, repair="pycapsule")

BUGGY = '''\
def median(values):
    """The middle value."""
    ordered = sorted(values)  # leaves the argument alone
    middle = len(ordered) // 2
    if ordered:
        return ordered[middle]
'''
RIGHT = BUGGY.replace("ordered[middle]", "(ordered[middle] + ordered[~middle]) / 2")
WRONG = BUGGY.replace("ordered[middle]", "ordered[middle] - 0.5")
EXAMPLES = ("median([4, 1, 3, 2]) == 2.5", "median([7, 9, 8]) == 8")
VERDICTS = "\n".join(
    json.dumps({"block": block, "correct": correct, "explanation": reason})
    for block, correct, reason in [(1, True, "Sorted."), (2, False, "Ignores the other middle value.")]
)


@pytest.fixture
def repair(project):
    """Debugs `median` with these replies, and gives the report and the prompts."""
    project.write({"stats.py": BUGGY})

    def run(strategy, *replies, **fields):
        with ScriptedModel(*replies) as server:
            report = project.debug("stats.py::median", *EXAMPLES, strategy=strategy, model=server.model(), **fields)
        return report, server.prompts

    return run


def offered(report):
    return [fix.candidate.changes[0].after.text for fix in report.fixes]


def test_ldb_shows_the_blocks_then_regenerates_from_the_verdicts(repair, project):
    report, (judging, mending) = repair(LDB, VERDICTS, f"<think>Hm.</think>Here it is:\n{fenced(RIGHT)}\nDone!")
    assert "before: values=[4, 1, 3, 2]\n  after: ordered=[1, 2, 3, 4], middle=2" in judging
    assert "Expected 2.5, but got 3." in judging
    assert "Block 2 is wrong: Ignores the other middle value." in mending
    assert str(project.root) not in judging + mending
    assert offered(report) == [RIGHT]
    assert [(one.line, one.correct) for one in report.findings[0].opinions] == [(3, True), (6, False)]
    assert (report.usage.calls, report.usage.prompt_tokens, report.fixes[0].candidate.origin) == (2, 200, "model")


def test_unparsable_verdicts_do_not_stop_a_round_and_the_next_traces_the_attempt(repair):
    report, prompts = repair(LDB, "Looks fine to me.", fenced(WRONG), "", "", fenced(RIGHT))
    assert "A review" not in prompts[1]
    assert "after: returned 7.5" in prompts[2]
    assert (offered(report), report.fixes[0].candidate.attempt) == ([RIGHT], 2)
    assert report.findings[0].opinions == ()


def test_a_fix_that_comes_with_the_verdicts_is_the_rounds_attempt(repair):
    report, prompts = repair(LDB, f"{VERDICTS}\n{fenced(RIGHT)}")
    assert (offered(report), len(prompts), len(report.findings[0].opinions)) == ([RIGHT], 1, 2)


def test_verdicts_that_only_quote_the_function_cost_no_round(repair):
    report, prompts = repair(LDB, f"{fenced(BUGGY)}\n{VERDICTS}", fenced(RIGHT))
    assert (offered(report), len(prompts), report.fixes[0].candidate.attempt) == ([RIGHT], 2, 1)


@pytest.mark.parametrize(
    ("granularity", "shown"),
    [
        ("line", "Block 2: middle = len(ordered) // 2\n  before: ordered=[1, 2, 3, 4]\n  after: middle=2"),
        ("function", "Block 1: def median(values):\n  before: values=[4, 1, 3, 2]\n  after: returned 3\n\n"),
    ],
)
def test_other_granularities(repair, granularity, shown):
    report, prompts = repair(replace(LDB, granularity=granularity), VERDICTS, fenced(RIGHT))
    assert shown in prompts[0]
    assert offered(report) == [RIGHT]


def test_a_wrong_fix_is_never_offered_and_its_repetition_ends_the_loop(repair):
    report, prompts = repair(FEEDBACK, fenced(WRONG))
    assert report.fixes == ()
    assert len(prompts) == 3
    assert "Block 1" not in prompts[0]
    assert "Your last reply was rejected" in prompts[2]
    assert any("no fix that passes in 3 rounds" in warning for warning in report.warnings)


def test_a_reply_without_code_is_sent_back(repair):
    report, prompts = repair(FEEDBACK, "I'm sorry, I can't help with that.", fenced(RIGHT.replace("median", "fixed")))
    assert "The reply has no Python code." in prompts[1]
    assert offered(report) == [RIGHT]


def test_pycapsule_carries_only_the_latest_attempt_and_makes_five_repairs(repair):
    attempts = [fenced(BUGGY.replace("[middle]", f"[middle + {offset}]")) for offset in range(11, 18)]
    report, prompts = repair(PYCAPSULE, *attempts)
    assert (len(prompts), report.fixes) == (5, ())
    assert "middle + 12" in prompts[2]
    assert "middle + 11" not in prompts[2]
    assert "It raised IndexError: list index out of range" in prompts[2]


def test_a_package_is_reported_and_leaves_no_trace_in_a_later_fix(repair):
    needy = "import no_such_stats\ndef median(values):\n    return no_such_stats.median(values)"
    helped = "import math\n" + BUGGY.replace("ordered[middle]", "math.floor(ordered[0])")
    report, _ = repair(PYCAPSULE, fenced(needy), fenced(helped), fenced(RIGHT + "print(median([]))"))
    assert any("asked for no_such_stats. Nothing was installed" in warning for warning in report.warnings)
    assert offered(report) == [RIGHT]


def test_a_recursion_traceback_is_cut_down(project):
    project.write({"down.py": "def down(n):\n    return down(n - 1)\n"})
    with ScriptedModel(fenced("def down(n):\n    return n and down(n - 1)")) as server:
        report = project.debug("down.py::down", "down(3) == 0", strategy=PYCAPSULE, model=server.model())
    assert server.prompts[0].count("in down: return down(n - 1)  (again and again)") == 1
    assert len(server.prompts[0]) < 1000
    assert len(report.fixes) == 1


def test_only_the_users_frames_are_sent_and_a_callee_can_be_mended(project):
    text = "import json\n\n\ndef _read(text):\n    return json.loads(text)\n"
    text += "\n\ndef size(text):\n    return len(_read(text))\n"
    project.write({"sizes.py": text})
    with ScriptedModel(fenced("def _read(text):\n    return json.loads(text or '[]')")) as server:
        report = project.debug("sizes.py::size", "size('') == 0", strategy=PYCAPSULE, model=server.model())
    assert "  in size: return len(_read(text))\n  in _read: return json.loads(text)\n\n" in server.prompts[0]
    assert offered(report) == [text.replace("loads(text)", "loads(text or '[]')")]


def test_the_model_inspects_the_held_failure_under_the_guard(repair, project):
    project.write({"stats.py": f"{BUGGY}\n\ndef wipe():\n    import os\n    os.remove(__file__)\n"})
    first, second = (
        "STACK\nEVAL 0 ordered[middle - 1] * 100\n`SOURCE wipe`",
        "EVAL wipe()\nEVAL open('stats.py').read()",
    )
    report, prompts = repair(replace(LDB, debugpy=True, inspection=True), first, second, VERDICTS, fenced(RIGHT))
    for answer in ("Frame 0: median", "ordered[middle - 1] * 100 = 200", "os.remove(__file__)"):
        assert answer in prompts[1]
    assert "open may not be used here" in prompts[2]
    assert "wipe() = None" not in prompts[2]
    assert project.read("stats.py").startswith(BUGGY)
    assert "= 200" in prompts[3]
    assert len(report.fixes) == 1


def test_a_method_gets_its_context_and_its_secrets_stay_at_home(project):
    cart = """
        PASSWORD = "correct horse"

        class Cart:
            def __init__(self, prices):
                self.prices = prices

            def fee(self):
                return 5

            def total(self, api_key):
                assert PASSWORD == "correct horse"
                return sum(self.prices)
    """
    test = """
        from cart import Cart
        import keys

        def test_total():
            cart = Cart([1, 2])
            assert cart.total(keys.KEY) == 8
    """
    project.write({"cart.py": cart, "test_cart.py": test, "keys.py": "KEY = 'battery staple'"})

    def mend(prompt):
        method = prompt[prompt.index("    def total") :].partition("```")[0]
        return fenced(method.replace("sum(self.prices)", "sum(self.prices) + self.fee()"))

    with ScriptedModel(mend) as server:
        report = project.debug("cart.py::Cart.total", strategy=LDB, model=server.model())
    for needed in ("self.prices = prices", "def fee(self): ...", "cart = Cart([1, 2])", "api_key='<secret-"):
        assert needed in server.prompts[0]
    assert not any(secret in prompt for prompt in server.prompts for secret in ("horse", "battery"))
    assert offered(report) == [project.read("cart.py").replace("sum(self.prices)", "sum(self.prices) + self.fee()")]


def test_a_template_can_be_overridden(repair, project):
    project.write({"mine/repair.md": "Please mend $name."})
    assert repair(FEEDBACK, fenced(RIGHT), prompts=project.root / "mine")[1] == ["Please mend median."]


def test_a_failing_model_is_asked_once_and_the_trace_stands(repair):
    report, prompts = repair(LDB, error(401, "No key"))
    assert (len(prompts), report.outcome) == (1, "failure")
    assert report.findings[0].trace.steps
    assert ["needs an API key" in warning for warning in report.warnings] == [True]


def test_generation_shows_a_call_without_its_answer(project):
    stub = 'def median(values):\n    """The middle value."""\n'
    project.write({"stats.py": stub})
    with ScriptedModel("No.", fenced("import statistics\ndef median(v):\n  return statistics.median(v)")) as server:
        request = project.request("stats.py::median", *EXAMPLES, model=server.model())
        written, _ = in_run(request, partial(generate, examples=request.examples))
    assert "median([4, 1, 3, 2])" in server.prompts[0]
    assert "2.5" not in server.prompts[0]
    assert written.text == f"import statistics\n\n\n{stub}    return statistics.median(values)\n"


SLIP = '''
def area(width: int, height: int) -> int:
    """
    >>> area(2, 3)
    6
    >>> area(5, 4)
    20
    """
    return width + height
'''


def test_the_command_line_logs_the_exchanges_and_a_project_cannot_redirect_them(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-for-the-test")
    letters = "def name():\n    return 'abcdefghijklmnopqrstuvwxyz'\n"
    with ScriptedModel(fenced(letters)) as server, ScriptedModel("Unused.") as other:
        project.write({"name.py": "def name():\n    return ''\n", ".env": f"OPENAI_BASE_URL={other.url}\n"})
        options = ["--example", "len(set(name())) == 26", "--model-log", "log.txt", "--budget", "120"]
        _, result = project.cli_json("debug", "name.py::name", *options, *server.arguments)
    assert result["edits"][0]["files"] == {"name.py": letters}
    assert server.requests[0].headers["authorization"] == "Bearer key-for-the-test"
    assert all(prompt in project.read("log.txt") for prompt in server.prompts)
    assert other.requests == []


def test_with_an_unreachable_model_the_trace_and_the_search_still_work(project):
    project.write({"shape.py": SLIP, "name.py": "def name():\n    return ''\n"})
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        model = ["--model", "m", "--base-url", f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"]
        _, slip = project.cli_json("debug", "shape.py::area", *model)
        status, hard = project.cli_json("debug", "name.py::name", "--example", "len(set(name())) == 26", *model)
    assert "width * height" in slip["edits"][0]["diff"]
    assert (status, hard["edits"]) == (1, [])
    assert hard["findings"][0]["trace"]
    assert any("Cannot reach the model" in warning and "Check the URL" in warning for warning in hard["warnings"])
