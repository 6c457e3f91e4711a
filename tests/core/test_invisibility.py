"""Instrumented programs do what they did before."""

import ast
import builtins
import gc
import textwrap
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from assertdebug.source.blocks import basic_blocks
from assertdebug.source.targets import all_targets
from assertdebug.values.text import SourceText
from assertdebug.workspace.encoding import encode_traced
from assertdebug_probe.host.places import Places
from assertdebug_probe.record.block_probes import instrument
from assertdebug_probe.record.line_probes import RECORDER
from assertdebug_probe.record.recorder import Recorder

PRELUDE = """
log = []
def note(value, *more, **named):
    log.append(value)
    return value
class Noisy:
    def __enter__(self): log.append("enter")
    def __exit__(self, kind, *_): return note(kind is KeyError)
    def __del__(self): log.append("freed")
    def __repr__(self): return note("repr")
"""
EXPRESSIONS = st.sampled_from(
    ["a", "b", "c", "a + 1", "6 // b", "note(a)", "note(note(b), *[a], k=a)", "(c := a - 1)", "{}[a]", "next(it, 0)"]
)
SIMPLE = st.one_of(
    st.builds("{} = {}".format, st.sampled_from("abc"), EXPRESSIONS),
    st.builds("note({}); a += 1".format, EXPRESSIONS),
    st.builds("return {}".format, EXPRESSIONS),
    st.builds("assert {}".format, EXPRESSIONS),
    st.sampled_from(
        [
            *("JUMP break", "JUMP continue", "del c", "raise KeyError(a)", "yield a", "note(sorted(locals()))"),
            *("held = Noisy()", "held = None; note('dropped')", "note([note(n) for n in range(2)])"),
            "def inner():\n    nonlocal a\n    a += 1\n    return a\nnote(inner())",
        ]
    ),
)


def compound(inner):
    body = st.lists(inner, min_size=1, max_size=3).map(lambda lines: textwrap.indent("\n".join(lines), "    "))
    loop = body.map(lambda text: text.replace("JUMP ", ""))
    return st.one_of(
        st.builds("if {}:\n{}\nelif b:\n{}\nelse:\n{}".format, EXPRESSIONS, body, body, body),
        st.builds("for b in range(3):\n{}\nelse:\n{}".format, loop, body),
        st.builds("while next(it, 0):\n{}".format, loop),
        st.builds("try:\n{}\nexcept Exception as error:\n{}\nelse:\n{}".format, body, body, body),
        st.builds("try:\n{}\nfinally:\n    note('finally')".format, body),
        st.builds("with Noisy():\n{}".format, body),
        st.builds(lambda one: f"match a:\n    case 1 | 2:\n{textwrap.indent(one, '    ')}", body),
    )


def behaviour(tree, arguments):
    namespace = {}
    exec(compile(tree, "<example program>", "exec"), namespace)
    try:
        result = namespace["f"](*arguments, iter([1, 2, 3]))
        result = list(result) if hasattr(result, "send") else result
    except Exception as error:
        last = error.__traceback__
        while last.tb_next:
            last = last.tb_next
        result = (type(error), str(error), last.tb_lineno)
    return result, list(namespace["log"]), namespace["f"].__doc__


@settings(max_examples=200)
@given(
    st.lists(st.recursive(SIMPLE, compound, max_leaves=10), min_size=1, max_size=4),
    st.tuples(st.integers(0, 2), st.integers(0, 2)),
    st.sampled_from([(), ((0, 5000),), ((0, 3), (6, 9))]),
)
def test_generated_programs(statements, arguments, windows):
    body = textwrap.indent("\n".join(statements).replace("JUMP ", "pass  # "), "    ")
    source = SourceText(Path("/program.py"), f"{PRELUDE}def f(a, b, it):\n    'Documented.'\n{body}\n")
    recorder = Recorder(Places("/nowhere", "/program.py"))
    functions = [encode_traced(target, basic_blocks(target)) for target in all_targets(source)]
    instrumented = ast.parse(source.text)
    instrument(instrumented, functions, recorder.sites)
    setattr(builtins, RECORDER, recorder)
    recorder.start(windows)
    gc.disable()
    try:
        assert behaviour(instrumented, arguments) == behaviour(ast.parse(source.text), arguments)
    finally:
        gc.enable()
    assert recorder.finish().to_wire()["total"] > 0
