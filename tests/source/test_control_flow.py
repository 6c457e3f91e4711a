"""Basic blocks and liveness, which are read from one graph."""

from pathlib import Path
from textwrap import dedent

from assertdebug.decompose.liveness import Flow
from assertdebug.source.blocks import basic_blocks
from assertdebug.source.control_flow import control_flow
from assertdebug.source.targets import find_target
from assertdebug.values.text import SourceText


def target_in(text):
    return find_target(SourceText(Path("m.py"), dedent(text).lstrip("\n")), "f")


def live_before(text):
    flow = Flow(target_in(text))
    return {node.lineno: set(flow.live[way.start] & flow.variables) for node, way in flow.passages.items()}


def test_a_block_ends_where_the_way_forks_or_joins():
    text = '''
        def f(xs):
            """Doc."""
            n = 0  # starts
            @staticmethod
            def g(): pass
            for x in xs:  # starts
                n += 1  # starts
                if x:
                    break  # starts
                n += 1  # starts
            n += 1  # starts
            while n:  # starts
                return n  # starts
            n += 1  # starts
            try:
                n += 1  # starts
                n += 1
            except ValueError:
                n += 1  # starts
            else:
                n += 1  # starts
            finally:
                n += 1  # starts
            n += 1  # starts
            with n:
                n += 1  # starts
            match n:  # starts
                case _:
                    n += 1  # starts
            return n  # starts
    '''
    target = target_in(text)
    starts = [number for number, line in enumerate(target.source.lines, 1) if "# starts" in line]
    assert [block.line for block in basic_blocks(target)] == starts
    assert [block.end_line for block in basic_blocks(target)[:3]] == [5, 6, 8]


def test_liveness_follows_loops_handlers_and_jumps():
    live = live_before("""
        def f(xs, fallback, log):
            n = 0
            for x in xs:
                try:
                    n += x
                    continue
                except TypeError as error:
                    return fallback, error
                finally:
                    log()
            return n
    """)
    assert live[2] == {"xs", "fallback", "log"}
    assert live[5] == {"n", "x", "fallback", "log"}
    assert live[8] == {"fallback", "error", "log"}
    assert live[11] == {"n"}


def test_finally_within_finally_does_not_multiply_without_end():
    lines = ["def f(a, b):"]
    for depth in range(1, 10):
        lines += [f"{' ' * depth}try: a()", f"{' ' * depth}finally:"]
    text = "\n".join([*lines, f"{' ' * 10}b()\n"])
    assert len(control_flow(target_in(text)).points) < 2000
    assert len(basic_blocks(target_in(text))) == 10 and live_before(text)[2] == {"a", "b"}
