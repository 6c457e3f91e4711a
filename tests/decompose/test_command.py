"""Decompose, from the request to the offered edit, with real runs."""

import asyncio
import textwrap

import pytest

from assertdebug.api import decompose
from tests.support.scripted_model import ScriptedModel, fenced

REPORT = '''\
def report(scores: list[int], limit: int) -> str:
    """A line about the scores."""
    # Drop invalid scores.
    kept = []
    for score in scores:
        if score < 0:
            continue
        if score > limit:
            score = limit
        kept.append(score)

    longest = run = 0
    for score in kept:
        if score > 50:
            run += 1
            longest = max(longest, run)
        else:
            run = 0
    return f"{len(kept)} scores, streak {longest}"
'''
EXAMPLE = "report([60, 70, 10], 100) == '3 scores, streak 2'"


def decomposing(project, function, *examples, **fields):
    return asyncio.run(decompose(project.request(function, *examples, **fields)))


def new_text(fix):
    return fix.candidate.changes[0].after.text


def rewrite(condition="score < 0", extra="pass"):
    helper = textwrap.dedent(f"""
        def _valid(scores, limit):
            # Drop invalid scores.
            kept = [min(score, limit) for score in scores if not {condition}]
            {extra}
            return kept
    """)
    head, tail = REPORT.partition("    # Drop")[0], REPORT.partition("kept.append(score)\n")[2]
    return fenced(f"{helper}\n{head}    kept = _valid(scores, limit)\n{tail}")


def test_a_decomposition_says_what_was_checked_and_keeps_the_bug(project):
    project.write({"scores.py": REPORT})

    report = decomposing(project, "scores.py::report", EXAMPLE, "report([50], 100) == '1 scores, streak 1'")

    (fix,) = report.fixes
    assert fix.preferred and report.outcome == "no_failure"
    assert "    kept = _drop_invalid_scores(scores, limit)\n" in new_text(fix)
    assert fix.checks[0] == "same outcome on 2 cases, of which 1 still fails"
    assert fix.checks[1].startswith("same results, exceptions, argument changes and output on ")
    assert project.read("scores.py") == REPORT


def test_lines_that_lack_only_a_name_are_pointed_out(project):
    text = REPORT.replace("    # Drop invalid scores.\n", "").replace("kept", "out").replace("longest", "res")

    report = decomposing(project.write({"scores.py": text}), "scores.py::report")

    assert "lines 3-9, 11-18 could move, but nothing in the code suggests a name" in report.warnings[0]


def test_a_helper_that_supplies_a_default_does_not_return_none(project):
    default = "    # Choose the limit.\n    if limit is None:\n        limit = 0\n        for score in scores:\n"
    default += "            if score % 2:\n                limit += 50\n\n    # Drop"
    text = REPORT.replace("limit: int", "limit: int | None").replace("    # Drop", default)

    (fix,) = decomposing(project.write({"scores.py": text}), "scores.py::report").fixes

    assert "def _choose_limit(limit: int | None, scores: list[int]) -> int:" in new_text(fix)


def test_generated_inputs_suffice_where_there_is_no_case(project):
    report = decomposing(project.write({"scores.py": REPORT}), "scores.py::report")

    assert [len(fix.checks) for fix in report.fixes] == [1]


def test_a_nested_function_is_compared_on_its_cases(project):
    project.write({"scores.py": f"def make():\n{textwrap.indent(REPORT, '    ')}    return report\n"})

    report = decomposing(project, "scores.py::make.report", EXAMPLE.replace("report", "make()"))

    assert [fix.checks for fix in report.fixes] == [("same outcome on 1 case",)]
    assert "only its cases were compared" in report.warnings[0]


def test_what_cannot_be_run_is_not_offered(project):
    project.write({"scores.py": REPORT.replace("    kept = []", "    kept = undefined()")})

    report = decomposing(project, "scores.py::report")

    assert (report.outcome, report.fixes) == ("error", ())
    assert "cannot be checked" in report.error and "--example" in report.error


def test_it_says_when_there_is_no_useful_cut(project):
    report = decomposing(project.write({"small.py": "def double(x):\n    return 2 * x\n"}), "small.py::double")

    assert report.fixes == ()
    assert report.warnings == ("double was not split: it has only 1 line of code.",)


def test_a_cut_that_only_a_run_shows_to_be_wrong_is_refused(project):
    whoami = "import sys\ndef caller():\n    return sys._getframe(1).f_code.co_name\n"
    project.write({"scores.py": whoami + REPORT.replace("score = limit", "score = limit; print(caller())")})

    report = decomposing(project, "scores.py::report", EXAMPLE)

    assert report.fixes == ()
    assert "differs in what it prints" in report.warnings[0]


def test_a_helper_takes_no_name_from_a_base_class_or_a_subclass(project):
    method = textwrap.indent(REPORT.replace("report(", "report(self, "), "    ")
    project.write(
        {
            "scores.py": f"Base = type('B', (), {{'_drop_invalid' + '_scores': 0}})\nclass Board(Base):\n{method}",
            "wall.py": "from scores import Board\nclass Wall(Board):\n    def _collect_kept(self): ...\n",
        }
    )

    (fix,) = decomposing(project, "scores.py::Board.report", f"Board().{EXAMPLE}").fixes

    assert "def _drop_invalid_scores" not in new_text(fix) and "def _collect_kept" not in new_text(fix)


def test_a_model_chooses_cuts_names_and_docstrings(project):
    project.write({"scores.py": REPORT})
    reply = "Sure!\n- **3-10** `clamp_scores`: keep the valid scores\n12-18 longest_streak: Find it.\n6-8 oops: No."

    with ScriptedModel(reply) as server:
        report = decomposing(project, "scores.py::report", EXAMPLE, model=server.model())

    best, own = report.fixes
    assert best.candidate.title == "Split report into 2 helpers: _clamp_scores, _longest_streak"
    assert '    """Keep the valid scores."""\n    # Drop invalid scores.\n' in new_text(best)
    assert (best.preferred, own.preferred, own.candidate.origin) == (True, False, "decomposition")
    assert "lines 6-8 cannot move" in report.warnings[0]
    assert "10         kept.append(score)" in server.prompts[0]


def test_a_models_own_code_is_offered_if_it_behaves_alike(project):
    with ScriptedModel(rewrite()) as server:
        report = decomposing(project.write({"scores.py": REPORT}), "scores.py::report", EXAMPLE, model=server.model())

    assert "kept = _valid(scores, limit)" in new_text(report.fixes[0])


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (rewrite(condition="score < 20"), "ends differently"),
        (rewrite(condition="score <= 0"), "before, and now returned"),
        (rewrite(extra="scores.sort()"), "in how it changes its arguments"),
    ],
    ids=["on a case", "only on a generated input", "only in its arguments"],
)
def test_a_models_decomposition_that_changes_behaviour_is_refused(project, reply, reason):
    with ScriptedModel(reply) as server:
        report = decomposing(project.write({"scores.py": REPORT}), "scores.py::report", EXAMPLE, model=server.model())

    assert [fix.candidate.origin for fix in report.fixes] == ["decomposition"]
    assert report.warnings[0].startswith("The model's decomposition was refused") and reason in report.warnings[0]


def reviewed(project, review):
    with ScriptedModel("3-10 clamp_scores: Keep the valid scores.", review) as server:
        model = server.model(context_window=32_000)
        return decomposing(project.write({"scores.py": REPORT}), "scores.py::report", EXAMPLE, model=model)


def test_a_large_models_review_comes_before_the_plain_cuts(project):
    reworded, moved = reviewed(project, rewrite()).fixes

    assert "kept = _valid(scores, limit)" in new_text(reworded) and "every reworded statement ran" in reworded.checks
    assert "kept = _clamp_scores(scores, limit)" in new_text(moved)


def test_a_reworded_statement_that_never_ran_is_refused(project):
    report = reviewed(project, rewrite(extra="if str(limit)[::-1] == 'x':\n                return []"))

    assert report.warnings == ("The model's rewording was refused: no test runs its `return []`.",)
    assert "kept = _clamp_scores(scores, limit)" in new_text(report.fixes[0])


def test_a_review_may_move_a_nested_function_out_under_its_name(project):
    nested = "    def _valid(score):\n        return score >= 0\n\n    longest = run"
    with ScriptedModel("3-10 clamp_scores: Keep the valid scores.", rewrite()) as server:
        project.write({"scores.py": REPORT.replace("    longest = run", nested)})
        report = decomposing(project, "scores.py::report", EXAMPLE, model=server.model(context_window=32_000))

    assert report.warnings == () and "\ndef _valid(scores, limit):" in new_text(report.fixes[0])


def test_a_model_may_advise_against_its_own_cuts(project):
    assert [fix.candidate.origin for fix in reviewed(project, "NONE").fixes] == ["decomposition"]


INVOICE = '''from decimal import Decimal


def invoice(prices: list[float], code: str) -> str:
    """
    >>> invoice([10.0, 30.0], "TEN")
    '2 items: 43.2'
    """
    for price in prices:
        if price < 0:
            raise ValueError(price)
        if price > 1e6:
            raise ValueError(price)

    subtotal = Decimal()
    count = len(())
    for price in prices:
        subtotal += Decimal(price)
        count += bool(price)

    discount = subtotal * 0
    if code == "TEN":
        discount = subtotal / 10
    elif code == "FIVE":
        discount = Decimal(5)

    tax = round((subtotal - discount) * 20 / 100, 1)
    total = round(subtotal - discount + tax, 1)

    return f"{count} items: {total}"
'''


def test_helpers_are_typed_by_what_passes_through_them_and_can_be_renamed_or_dropped(project):
    revision = ["--rename", "_compute_discount=_discount_for", "--drop", "_check_prices", "--apply"]
    status, _ = project.write({"m.py": INVOICE}).cli_json("decompose", "m.py::invoice", *revision)

    text = " ".join(project.read("m.py").split())
    assert status == 0 and "_check_prices" not in text
    assert "def _compute_subtotal_and_count(prices: list[float]) -> tuple[Decimal, int]:" in text
    assert "def _discount_for(code: str, subtotal: Decimal) -> Decimal:" in text


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--rename=_check_prices=invoice", "is taken"),
        ("--rename=_check_prices=1 x", "cannot name"),
        ("--drop=_x", "no helper"),
    ],
)
def test_a_bad_revision_changes_nothing(project, option, cause):
    status, result = project.write({"m.py": INVOICE}).cli_json("decompose", "m.py::invoice", option, "--apply")

    assert (status, project.read("m.py")) == (2, INVOICE) and cause in result["error"]


def test_a_type_that_the_module_cannot_name_is_any(project):
    text = INVOICE.replace(
        "from decimal import Decimal\n", "import decimal\n\nDecimal = lambda *x: __import__('fractions').Fraction(*x)\n"
    )
    project.write({"m.py": text.replace("43.2", "216/5")}).cli_json("decompose", "m.py::invoice", "--apply")

    assert "import decimal\nfrom typing import Any\n" in project.read("m.py")
    assert "subtotal: Any) -> Any:" in project.read("m.py")
