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


def test_a_fix_may_change_results_that_only_a_weak_property_saw(mend):
    code = """
        def pairs(items):
            out = []
            for at in range(len(items) - 2):
                out.append((items[at], items[at + 1]))
            return out
    """
    tests = """
        from hypothesis import given, settings, strategies as st
        from m import pairs
        @settings(max_examples=30)
        @given(st.lists(st.integers(), min_size=2))
        def test_each_follows(items):
            assert [second for _, second in pairs(items)] == items[1:]
        @settings(max_examples=30)
        @given(st.lists(st.integers(), min_size=3))
        def test_all_are_pairs(items):
            assert all(len(one) == 2 for one in pairs(items))
    """
    report = mend("m.py::pairs", {"m.py": code, "test_m.py": tests}, PLUGIN)
    assert "range(len(items) - 1)" in fixed_text(report)
    assert not any("passing test" in line for line in report.fixes[0].evidence)
