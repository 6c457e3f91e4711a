"""The conversation, with real child processes. The model is scripted, so nothing here measures repair quality."""

import re
from dataclasses import replace

import pytest

from assertdebug.bench.experiment import Strategy
from assertdebug.present.json_report import report_json
from assertdebug.request import Listener
from assertdebug.values.conversation import FollowUp
from tests.support.scripted_model import ScriptedModel, calling, error, fenced, replacing

WITH_SEARCH = Strategy(debugpy=False, assertions=False, hierarchy=False)
ALONE = replace(WITH_SEARCH, search=False)
SHOP = {
    "units.py": """
        import re

        API_KEY = "open sesame"
        WEIGHT = re.compile(r"(\\d+)(kg)")
        GRAMS = {"kg": 1000, "g": 1}


        def grams(text):
            return sum(int(number) * GRAMS[unit] for number, unit in WEIGHT.findall(text))


        def is_weight(text):
            return bool(WEIGHT.fullmatch(text))
    """,
    "post.py": '''
        from units import grams


        def postage(parcels, *, base=2):
            """The base, and 1 for each 100 g."""
            total = base
            for parcel in parcels:
                total += grams(parcel) // 100
            return total
    ''',
    "test_post.py": """
        from post import postage

        def test_heavy():
            assert postage(["1kg"]) == 12

        def test_light():
            parcels = ["1kg", "300g", "2kg"]
            assert postage(parcels) == 35
            assert postage([]) == 2
    """,
}
CAUSE = "CAUSE: The pattern knows only kilograms. So <b>grams</b> count for nothing.\nFAULT: code\n"
PATTERN = replacing("units.py", 'WEIGHT = re.compile(r"(\\d+)(kg)")', 'WEIGHT = re.compile(r"(\\d+)(kg|g)")')
MENDING = f"{CAUSE}TITLE: Read grams too\n{PATTERN}"


@pytest.fixture
def talk(project):
    def run(*replies, files=SHOP, function="post.py::postage", strategy=ALONE, window=64_000, **fields):
        project.write(files)
        with ScriptedModel(*replies) as server:
            report = project.debug(function, strategy=strategy, model=server.model(context_window=window), **fields)
        return report, server

    return run


def titles(report):
    return [fix.candidate.title for fix in report.fixes]


def test_one_reply_gives_a_diagnosis_verdicts_checks_and_an_edit_of_a_constant_in_another_file(talk, project):
    project.commit({**SHOP, "post.py": SHOP["post.py"].replace("base=2", "base=3")})
    report, server = talk(f"BLOCK 5: wrong, it adds 0\nCHECK: postage(['200g']) == 4\n{MENDING}")
    [prompt], [fix], json = server.prompts, report.fixes, report_json(report)
    for needed in (
        "assert postage([]) == 2",
        "4| WEIGHT = re.compile",
        "grams('300g') → 0",
        "-def postage(parcels, *, base=3",
    ):
        assert needed in prompt
    assert "…" not in prompt.partition("Bn numbers a block")[2].partition("Recent")[0]
    assert "sesame" not in prompt and str(project.root) not in prompt
    assert (fix.candidate.title, fix.candidate.origin) == ("Read grams too", "model")
    assert "passes 1 of 1 check that the model wrote" in fix.checks
    assert json["edits"][0]["files"] == {"units.py": project.read("units.py").replace("(kg)", "(kg|g)")}
    assert [(one["fault"], one["text"][:17]) for one in json["diagnoses"]] == [("code", "The pattern knows")]
    assert [(one.line, one.reason) for one in report.findings[0].opinions] == [(8, "it adds 0")]


def test_a_signature_changes_with_its_callers_and_half_a_reply_is_never_applied(talk):
    signature = replacing("units.py", "def grams(text):", "def grams(text, pattern):")
    signature += replacing("units.py", "WEIGHT.findall(text))", "re.findall(pattern, text))")
    caller = replacing("post.py", "grams(parcel) // 100", "grams(parcel, r'(\\d+)(k?g)') // 100")
    report, server = talk(signature + caller.replace("// 100\n=", "// 10 0\n="), signature, CAUSE + signature + caller)
    assert "None of the fix was applied. Block 3, in post.py, matches nothing" in server.prompts[1]
    assert signature.strip() in server.prompts[2] and "missing 1 required positional argument" in server.prompts[2]
    assert [change.before.path.name for change in report.fixes[0].candidate.changes] == ["units.py", "post.py"]


QUESTIONS = [
    ("READ units.GRAMS", ("read", {"what": "units.GRAMS"}), '5| GRAMS = {"kg"'),
    ("USES WEIGHT", ("find_uses", {"name": "WEIGHT"}), "units.py:13| return bool"),
    ("TRACE grams#2", ("trace_call", {"call": "grams#2"}), "grams(text='300g')"),
    (
        "EVAL post.py:8 total, postage.__kwdefaults__",
        ("evaluate", {"at": "post.py:8", "expression": "total, postage.__kwdefaults__"}),
        "pass 3: total, postage.__kwdefaults__ = (12, {'base': 2})",
    ),
    ("TRY grams('5g') == 5", ("try_assertion", {"code": "grams('5g') == 5"}), "Expected 5, but got 0"),
]


def test_tools_are_native_calls(talk):
    verifying = ("verify_patch", {"title": "Read grams", "edits": PATTERN})
    report, server = talk(calling(*(call for _, call, _ in QUESTIONS)), calling(verifying), CAUSE)
    answers = [one["content"] for one in server.requests[1].body["messages"] if one["role"] == "tool"]
    assert [wanted in answer for answer, (_, _, wanted) in zip(answers, QUESTIONS, strict=True)] == [True] * 5, answers
    assert (titles(report), len(report.diagnoses), len(server.requests)) == (["Read grams"], 1, 3)


@pytest.mark.parametrize(("window", "refusals"), [(4096, []), (64_000, [error(400, "It does not support tools")])])
def test_tools_are_plain_lines_elsewhere(talk, window, refusals):
    report, server = talk(*refusals, "\n".join(line for line, _, _ in QUESTIONS), MENDING, window=window)
    assert "tools" not in server.requests[-1].body and "USES name" in server.prompts[-1]
    assert [wanted in server.requests[-1].body["messages"][-1]["content"] for _, _, wanted in QUESTIONS] == [True] * 5
    assert titles(report) == ["Read grams too"]


def test_tools_and_edits_keep_to_the_projects_source(talk, project):
    outside = project.root.parent / "outside.py"
    outside.write_text("PRIVATE = 1\n")
    (project.root / "link.py").symlink_to(outside)
    files = {**SHOP, ".env": "PRIVATE=1", "wipe.py": "import os\ndef wipe():\n    os.remove(__file__)\n"}
    files["post.py"] += "\n        from wipe import wipe\n"
    asked = ["READ ../outside.py", "READ link.py:1-2", "READ .env:1", "READ PRIVATE", "TRY wipe()", "TRY open('.env')"]
    escape = replacing("../outside.py", "PRIVATE = 1", "PRIVATE = 2")
    report, server = talk("\n".join(asked), escape + PATTERN, "FAULT: unclear", files=files)
    told = server.requests[1].body["messages"][-1]["content"]
    assert not re.search(r"PRIVATE ?=", told) and "open may not be used" in told
    assert "is not one of the project's own Python files" in server.requests[2].body["messages"][-1]["content"]
    assert (report.fixes, (project.root / "wipe.py").exists()) == ((), True)


YEARS = {
    "years.py": '''
        def quarter(month):
            """From 1 to 4."""
            return (month - 1) // 3 + 1
    ''',
    "test_years.py": """
        import pytest
        from years import quarter

        @pytest.mark.parametrize("month, wanted", [(1, 1), (5, 2), (9, 4)])
        def test_quarter(month, wanted):
            assert quarter(month) == wanted
    """,
}


def test_an_edit_of_a_wrong_test_comes_first_is_labelled_and_is_not_preferred(talk):
    reply = "CAUSE: September is in the third quarter.\nFAULT: test\nTITLE: Expect 3\n"
    reply += replacing("test_years.py", "(9, 4)", "(9, 3)")
    report, _ = talk(reply, files=YEARS, function="years.py::quarter", strategy=WITH_SEARCH)
    edits = report_json(report)["edits"]
    assert (edits[0]["title"], edits[0]["edits_a_test"]) == ("Edit the test: Expect 3", True)
    assert not any(edit["preferred"] for edit in edits) and report.diagnoses[0].fault == "test"


def test_a_test_cannot_simply_be_deleted(talk):
    reply = "CAUSE: It is wrong.\nFAULT: test\n" + replacing("test_years.py", "def test_quarter", "def skipped_quarter")
    report, _ = talk(reply, files=YEARS, function="years.py::quarter")
    assert report.fixes == ()


AREA = {
    "shape.py": '''
        def area(width: int, height: int) -> int:
            """
            >>> area(2, 3), area(5, 4), area(7, 9)
            (6, 20, 63)
            """
            return width + height
    '''
}


@pytest.mark.parametrize(
    ("reply", "is_preferred"),
    [("EDIT 1: right", True), ("EDIT 1: wrong, it is not an area\nFAULT: unclear", False), (error(401, "No"), True)],
)
def test_a_review_can_withhold_preference_and_nothing_is_preferred_before_it(talk, reply, is_preferred):
    class Heard(Listener):
        def report(self, report):
            assert report.usage.calls or report.warnings or not any(fix.preferred for fix in report.fixes)

    report, server = talk(reply, files=AREA, function="shape.py::area", strategy=WITH_SEARCH, listener=Heard())
    assert "+    return width * height" in server.prompts[-1] and report.fixes[0].preferred == is_preferred
    assert is_preferred or "the model finds it wrong: it is not an area" in report.fixes[0].checks


def test_a_fix_of_the_models_is_shown_beside_one_that_behaves_alike_and_leads_a_doubted_one(talk):
    reply = "EDIT 1: wrong\n" + fenced("def area(width, height):\n    return abs(width) * abs(height)")
    report, _ = talk(reply, files=AREA, function="shape.py::area", strategy=WITH_SEARCH)
    assert [fix.candidate.origin for fix in report.fixes[:2]] == ["model", "search"] and not report.fixes[1].preferred


def test_a_check_that_the_models_fix_passes_counts_against_a_rival(talk):
    reply = "CHECK: area(-2, 3) == 6\nCHECK: area(1, 1) == 7\n"
    reply += replacing("shape.py", "width + height", "abs(width * height)")
    report, _ = talk(reply, files=AREA, function="shape.py::area", strategy=WITH_SEARCH)
    own, rival = report.fixes[:2]
    assert "passes 1 of 2 checks that the model wrote" in own.checks
    assert "it fails the model's check `area(-2, 3) == 6`" in rival.checks and not rival.preferred


def test_the_users_answer_goes_on_with_the_same_conversation(talk):
    first, _ = talk("CAUSE: Nothing says what a gram costs.\nFAULT: unclear")
    report, server = talk(MENDING, follow_up=FollowUp(first.diagnoses[0], "grams count too"))
    [request] = server.requests
    assert [one["role"] for one in request.body["messages"]] == ["user", "assistant", "user"]
    assert "what a gram costs" in request.prompt and "The user answers: grams count too" in request.prompt
    assert (first.fixes, titles(report), report.diagnoses[0].fault) == ((), ["Read grams too"], "code")


def test_a_model_that_repeats_itself_is_left_and_its_prose_is_kept(talk):
    prose = "The root cause is in grams, whose pattern passes over every amount that is not in kilograms."
    report, server = talk(f"{prose}\n\n" + PATTERN.replace("kg|g", "kg|t"))
    assert (len(server.requests), report.fixes, report.diagnoses[0].text) == (3, (), prose)
    assert any("no fix that passes, in 1 attempt" in warning for warning in report.warnings)


def test_a_fix_that_the_guard_keeps_from_being_tried_is_not_asked_for_again(talk):
    tests = SHOP["test_post.py"].replace("parcels = [", "open('log', 'w').close(); parcels = [")
    report, server = talk(MENDING, files={**SHOP, "test_post.py": tests})
    assert (len(server.requests), report.fixes, len(report.diagnoses)) == (1, (), 1)
    assert any("could not be tried" in warning for warning in report.warnings)


def test_the_terminal_shows_the_diagnosis_as_text(project):
    with ScriptedModel(MENDING.replace("<b>", "[bold]\x1b[31m")) as server:
        printed = project.write(SHOP).cli("debug", "--budget", 20, *server.arguments).stdout
    assert re.search(r"The model's diagnosis: The pattern .*\[bold\]", printed) and "\x1b" not in printed
