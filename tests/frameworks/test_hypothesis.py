"""The shrunk example is traced and screened on, and the real test verifies."""

from tests.frameworks.outcomes import arguments, fixed_text

PLUGIN = ["_hypothesis_pytestplugin"]


def test_the_shrunk_example_is_traced_and_judges_edits(mend):
    code = """
        def drain(stack):
            out = []
            while len(stack) > 1:
                out.append(stack.pop())
            return out
    """
    tests = """
        from hypothesis import assume, given, note, settings, strategies as st
        from m import drain
        class TestDrain:
            @settings(max_examples=20)
            @given(st.lists(st.integers()))
            def test_reverses(self, items):
                assume(len(items) != 3)
                note(items)
                expected = items[::-1]
                assert drain(items) == expected
        @settings(max_examples=5)
        @given(st.data())
        def test_that_draws_as_it_runs(data):
            assert drain([data.draw(st.booleans())])
    """
    report = mend("m.py::drain", {"m.py": code, "test_m.py": tests}, PLUGIN)
    assert len(report.cases) == 2 and arguments(report) == [{"stack": "[0]"}]
    assert report.screened and not report.warnings
    scope = {}
    exec(fixed_text(report), scope)
    assert scope["drain"]([1, 2, 3]) == [3, 2, 1]
