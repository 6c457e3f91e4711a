"""Each kind of slip has an edit that undoes it, and that edit reads as a person would write it."""

import ast
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assertdebug.repair.search.edits.catalogue import OMISSIONS, SLIPS, mutations
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.synthesis import Synthesis
from assertdebug.source.targets import all_targets
from assertdebug.values.facts import Facts, Hints, Sample, Shape, Visits
from assertdebug.values.text import SourceText, apply_edits

KINDS = {"n": "int", "m": "int", "rate": "float", "name": "str", "items": "list", "table": "dict", "seen": "set"}
FACTS = Facts(variables={name: Shape(frozenset({kind})) for name, kind in KINDS.items()})
HEADER = "def f(n, m, rate, name, items, table):\n"


def edits_of(text, families=SLIPS + OMISSIONS, hints=None):
    """Each edited text, with the cheapest edit that makes it."""
    code = EditableFunction(all_targets(SourceText(Path("module.py"), text))[0], FACTS, hints)
    ordered = sorted(mutations(code, families), key=lambda mutation: -mutation.cost)
    return {apply_edits(text, mutation.edits): mutation for mutation in ordered}


def function(body):
    return HEADER + textwrap.indent(body, "    ") + "\n"


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("return n < m", "return n <= m"),
        ("return 0 < n < m", "return 0 <= n <= m"),
        ("return name is  not None", "return name is None"),
        ("return (n)  /  (m)  # a / b", "return (n)  //  (m)  # a / b"),
        ("return n + m / 2", "return (n + m) / 2"),
        ("return (n + 1) * m", "return n * m"),
        ("return n * m", "return (n - 1) * m"),
        ("return len(items - 1)", "return len(items) - 1"),
        ("n = m", "n += m"),
        ("return rate * 10", "return rate * 100"),
        ("return n & 0xf", "return n & 0x10"),
        ("return items[1:n]", "return items[:n]"),
        ("return list(range(n))", "return list(range(1, n + 1))"),
        ("return n - n", "return n - m"),
        ("return rate / n", "return rate / len(items)"),
        ("return min(n, m)", "return max(n, m)"),
        ("return name.lstrip()", "return name.rstrip()"),
        ("return divmod(m, n)", "return divmod(n, m)"),
        ("return sorted(x for x in items)", "return sorted((x for x in items), reverse=True)"),
        ("return sorted(items, reverse=True)", "return sorted(items)"),
        ("return name == 'a'", "return name.lower() == 'a'"),
        ("return abs(n - m) * 2", "return (n - m) * 2"),
        ("return table[name]", "return table.get(name, 0)"),
        ("return isinstance(n, int)", "return isinstance(n, (int, float))"),
        ("return n > 0 and m > 0 and name", "return n > 0 and name"),
        ("return n == 1 or 2", "return n == 1 or n == 2"),
        ("if not n:\n    n = 5", "if n is None:\n    n = 5"),
        ("return [x for x in items if x]", "return [x for x in items]"),
        ("return ','.join(items)", "return ', '.join(items)"),
        ("return f'{rate:.1f}'", "return f'{rate:.2f}'"),
        ("return f'{n} left'", "return f'{m} left'"),
        (r"return re.match(r'\d*$', name)", r"return re.match(r'\d+$', name)"),
        ("if n > 9:\n    n -= 9", "while n > 9:\n    n -= 9"),
        ("for x in items:\n    n += x\n    return n", "for x in items:\n    n += x\nreturn n"),
        ("for x in items:\n    n = x\nprint(n)", "for x in items:\n    n = x\n    print(n)"),
        (
            "for x in items:\n    if x:\n        return True\n    else:\n        return False",
            "for x in items:\n    if x:\n        return True\nreturn False",
        ),
        ("n = 0\nprint(n)", "print(n)\nn = 0"),
        ("n = m\nm = n + m", "n, m = m, n + m"),
        ("n = m  # next\n# and then\nm = n + m", "# next\n# and then\nn, m = m, n + m"),
        ("if n:\n    # why\n    m = 1", "# why\nm = 1"),
        (
            "for x in items:\n    if x:\n        return 1\n    else:\n        # none\n        return 0",
            "for x in items:\n    if x:\n        return 1\n# none\nreturn 0",
        ),
        ("while n < m:\n    print(n)", "while n < m:\n    print(n)\n    n += 1"),
        ("for x in items:\n    if x:\n        n = x", "for x in items:\n    if x:\n        n = x\n        break"),
        ("sorted(items)", "return sorted(items)"),
        ("name.strip()\nreturn name", "name = name.strip()\nreturn name"),
        ("return items.sort()", "return sorted(items)"),
        ("other = items\nother.pop()", "other = list(items)\nother.pop()"),
        ("return [[0] * n] * m", "return [[0] * n for _ in range(m)]"),
        ("return [lambda: x for x in items]", "return [lambda x=x: x for x in items]"),
        ("return n / 2, m / 2", "return n // 2, m // 2"),
        ("return '{name}!'", "return f'{name}!'"),
        ("return name[0]", "return name[:1]"),
        ("ValueError(name)", "raise ValueError(name)"),
    ],
)
def test_a_slip_is_undone(wrong, right):
    assert function(right) in edits_of(function(wrong))


def test_a_shared_default_is_replaced_below_the_docstring():
    wrong = 'def f(item, into=[]):\n    """Adds."""\n    into.append(item)\n'
    right = 'def f(item, into=None):\n    """Adds."""\n    if into is None:\n        into = []\n    into.append(item)\n'
    assert edits_of(wrong)[right].title == "Give `into` a new `[]` on each call"


def test_the_failure_suggests_an_exception_and_a_wording():
    wrong = function("try:\n    return int(name)\nexcept ValueError:\n    return 'no value'")
    found = edits_of(wrong, SLIPS, Hints(raised=("TypeError",), rewordings=(("value", "number"),)))
    assert wrong.replace("except ValueError", "except (ValueError, TypeError)") in found
    assert wrong.replace("no value", "no number") in found


def test_tabs_line_endings_and_strings_are_kept():
    wrong = "def f(items):\r\n\tfor x in items:\r\n\t\té = '😀' + x  # keep\r\n\t\treturn '''a\r\n\t\tb''' + é"
    found = edits_of(wrong)
    assert wrong.replace("\t\treturn", "\treturn") + "\r\n" in {text.replace("\r\n\r\n", "\r\n") for text in found}
    assert wrong.replace("'😀' + x", "x + '😀'") in found
    assert not any("\n" in text.replace("\r\n", "") or "\n " in text for text in found)


def test_code_that_is_copied_over_several_lines_keeps_its_line_endings():
    wrong = "def f(n, into=[\n]):\n    a = b = [\n    ]\n    if n:\n        n = 0\n    return (\n        n\n    )\n"
    edited = [text.replace("\r\n", "") for text in edits_of(wrong.replace("\n", "\r\n"))]
    assert not any("\r" in text or "\n" in text for text in edited)


def test_assertions_docstrings_and_annotations_are_never_edited():
    kept = ('"""Takes 1 number."""', "assert n > 1, 'small'", "n: list[int]")
    wrong = f"def f({kept[2]}):\n    {kept[0]}\n    {kept[1]}\n    return n + 1\n"
    assert all(part in text for text in edits_of(wrong) for part in kept)


def synthesised(code, is_true):
    """The edits for one failing visit to each place, on which every test comes out alike."""
    synthesis, sample = Synthesis(code, {}), Sample(int(is_true), 0, 0, "bool")
    own = Sample(int(not is_true), 0, 1, "bool")
    sampled = [Visits(1, (1,), 0, own, dict.fromkeys(texts, sample)) for *_, texts in synthesis.wanted()]
    return list(synthesis.mutations(sampled))


@pytest.mark.parametrize("is_true", [True, False])
@pytest.mark.parametrize(
    "place", ["{}", "if n:\n    m = 1\nelse:\n    {}", "for x in items:\n    {}", "try:\n    {}\nfinally:\n    m = 1"]
)
def test_a_function_with_an_assertion_gets_guards_and_keeps_it(place, is_true):
    text = function(place.format("assert n > 1, 'small'") + "\nreturn n")
    code = EditableFunction(all_targets(SourceText(Path("module.py"), text))[0], FACTS)
    edits = synthesised(code, is_true)
    assert all("assert n > 1, 'small'" in ast.unparse(ast.parse(apply_edits(text, one.edits))) for one in edits)
    assert any(one.title.endswith("before `return n`") for one in edits) == is_true


def test_a_title_shows_a_bare_name_in_its_context():
    assert edits_of(function("return n - n"))[function("return n - m")].title == "Change `n - n` to `n - m`"


EXPRESSIONS = st.recursive(
    st.sampled_from(["n", "m", "rate", "2", "items[n]", "name"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("({} + {})", "{} * {}", "({} ** {})", "({} < {})", "({} and {})", "(not {})", "-{}", "max({}, {})"),
                *(
                    "({} if n else {})",
                    "[{} for x in items if {}]",
                    "sum({} for x in items)",
                    "({}, {})",
                    "({}\n - {})",
                ),
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(EXPRESSIONS)
def test_edits_of_any_expression_still_parse(expression):
    for text, mutation in edits_of(f"{HEADER}    return {expression}\n", SLIPS).items():
        try:
            ast.parse(text)
        except SyntaxError:
            pytest.fail(f"{mutation.title} gave\n{text}")
