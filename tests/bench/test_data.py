"""Reading data sets. Nothing is run here."""

import gzip
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from assertdebug.bench.cache import Cache
from assertdebug.bench.checks import examples_in, split_test
from assertdebug.bench.datasets import dataset_from, select
from assertdebug.bench.downloads import MIRROR_VARIABLE, locate
from assertdebug.bench.extra_inputs import agreement, spell_inputs
from assertdebug.bench.programs import faulty_lines
from assertdebug.bench.rows import read_rows
from assertdebug.values.errors import RunError
from tests.bench import rows


@pytest.fixture
def load(tmp_path):
    return lambda *written: dataset_from(read_rows(rows.write_rows(tmp_path / "set.jsonl.gz", *written)))


GOOD = json.dumps(rows.human_eval()).encode() + b"\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "row 1: the file is empty"),
        (gzip.compress(b"\n"), "row 1: the file is empty"),
        (GOOD + GOOD[:50], "row 2: the file is cut short"),
        (gzip.compress(GOOD)[:-20], "row 1: the file is cut short"),
        (b"\x1f\x8b" + b"\0" * 30, "row 1: its compression is damaged"),
        (GOOD + b"hello\n", "row 2: it is not JSON"),
        (b"\xff\xfe\xfd\n", "row 1: it is not UTF-8 text"),
        (b"[1, 2]\n", "row 1: it is not a JSON object"),
        (b'{"question": "?"}\n', "row 1: no known data set has the fields question"),
        (GOOD + b'{"task_id": "Fence/1"}\n', 'row 2: "entry_point" is missing'),
        (json.dumps(rows.human_eval(test=7)).encode(), 'row 1: "test" should be text, not 7'),
        (json.dumps(rows.human_eval_plus(plus_input=[1])).encode(), 'row 1: "plus_input" should be a list of argument'),
        (GOOD + GOOD, "row 2: task Fence/0 comes twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_row_and_the_cause(tmp_path, content, message):
    (tmp_path / "set.jsonl").write_bytes(content)
    with pytest.raises(RunError, match=f"set.jsonl, {message}"):
        dataset_from(read_rows(tmp_path / "set.jsonl"))


def test_the_flag_decides_what_the_engine_sees(load):
    dataset = load(rows.human_eval_fix())
    seen = {tests: dataset.tasks("repair", tests)[0].problem.checks for tests in ("full", "examples", "none")}
    assert seen == {
        "full": ("fence_posts(4, 2) == 3", "fence_posts(9, 3) == 4"),
        "examples": ("fence_posts(4, 2) == 3",),
        "none": (),
    }


def test_a_set_without_programs_cannot_be_repaired(load):
    with pytest.raises(RunError, match="HumanEval has no programs to repair"):
        load(rows.human_eval()).tasks("repair", "examples")


def test_a_seed_program_gains_the_imports_it_assumes_and_loses_its_trial_calls(load):
    solution = (
        "def fence_posts(length, gap) -> List:\n    return math.ceil(length / gap)\nassert fence_posts(4, 2) == 3\n"
    )
    [task] = load(rows.ldb(solution=solution)).tasks("repair", "examples")
    assert task.untouched == f"import math\nfrom typing import List\n{solution}"
    assert task.problem.program == task.untouched.replace("assert fence_posts(4, 2) == 3", "")


def test_an_assumed_import_never_hides_a_function_of_the_task(load):
    row = rows.ldb(entry_point="merge", canonical_solution="def merge(a): ...", test="assert merge(math.pi)")
    assert load(row).rows["Fence/0"].key.test == "import math\nassert merge(math.pi)"


def test_a_translation_is_specified_by_its_own_original(load):
    prompt = "[c++]\nint shown();\n[python]\ndef shown(): ...\n[c++]\nint fence_posts();\n[python]"
    [task] = load(rows.ldb(prompt=prompt, canonical_solution=rows.DECLARATION + rows.SOUND)).tasks("repair", "none")
    assert task.problem.specification == "Do what this C++ function does:\nint fence_posts();"


def test_tasks_are_picked_by_id_or_number(load):
    tasks = load(*map(rows.ldb, range(4))).tasks("repair", "examples")
    assert [task.id for task in select(tasks, ["3", "Fence/1"], None)] == ["Fence/1", "Fence/3"]
    assert [task.id for task in select(tasks, [], 1)] == ["Fence/0"]
    with pytest.raises(RunError, match="no task 9"):
        select(tasks, ["9"], None)


def test_each_check_runs_alone_with_what_prepares_for_it():
    test = """
METADATA = {}
def check(candidate):
    assert True, "a remark"
    assert candidate(1) == 2, "candidate"
    import math
    for n in range(3):
        assert candidate(n) < math.inf
check(f)
"""
    assert split_test(test, "f") == ("f(1) == 2", "import math\nfor n in range(3):\n    assert f(n) < math.inf")


@pytest.mark.parametrize(
    ("text", "examples"),
    [
        (">>> f(1)\n[2]", ["f(1) == [2]"]),
        (">>> x = f(1)\n>>> print(len(x))\n3", ["x = f(1)\nassert len(x) == 3"]),
        ("f(')') => 'a'\n* f([1], (2, 3)) ➞ true", ["f(')') == 'a'", "f([1], (2, 3)) == True"]),
        ("f(2) should return 4.\nf(3)  # returns 9", ["f(2) == 4", "f(3) == 9"]),
        ("f(n) = f(n - 1) + 1\nf(n) == 1\nelf(1) == 2\n>>> f(1)\n<a plot>", []),
    ],
)
def test_examples_are_read_from_the_text(text, examples):
    assert list(examples_in(text, "f")) == examples


def test_inputs_regain_the_types_that_the_examples_have():
    checks = ["f([(1, 2)], {3}, 1j, {4: (5,)}) == 0"]
    [spelled] = spell_inputs([[[[6, float("inf")]], [7], "2j", {"8": [9]}]], checks, "f")
    assert spelled == "([(6, inf)], {7}, 2j, {8: (9,)})"


def test_agreement_follows_the_example():
    assert agreement(["set(f(1)) == set([1])"], "f") == "set(actual) == set(expected)"
    assert agreement(["not f(1)"], "f") == "bool(actual) == bool(expected)"
    assert agreement(["f(1) == 1"], "f") == ""


def test_a_missing_line_puts_the_fault_on_both_its_neighbours():
    assert faulty_lines("a\n\nb\nc\n", "a\nB\nc\n") == {3}
    assert faulty_lines("a\nc\nd\n", "a\nb\nc\nd\n") == {1, 2}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    folder = tmp_path / "mirror"
    folder.mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv(MIRROR_VARIABLE, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "*")
        yield folder
        server.shutdown()


def test_a_named_set_is_downloaded_once(tmp_path, mirror):
    cache, served = Cache(tmp_path / "cache"), rows.write_rows(mirror / "MbppPlus.jsonl.gz", rows.mbpp_plus())
    path = locate("mbppplus", cache)
    assert path.read_bytes() == served.read_bytes()
    served.unlink()
    assert locate("MBPP+", cache) == path


def test_a_failed_download_is_not_kept(tmp_path, mirror):
    cache = Cache(tmp_path / "cache")
    with pytest.raises(RunError, match=r"Cannot download .*404"):
        locate("humanevalplus", cache)
    (mirror / "HumanEvalPlus.jsonl.gz").write_text("<html>Sign in</html>\n")
    with pytest.raises(RunError, match="did not give a data set"):
        locate("humanevalplus", cache)
    rows.write_rows(mirror / "HumanEvalPlus.jsonl.gz", rows.human_eval_plus())
    assert len(read_rows(locate("humanevalplus", cache))) == 1


def test_an_unknown_name_lists_the_known_ones(tmp_path):
    with pytest.raises(RunError, match=r"no file or data set named fences.*humanevalplus, mbppplus"):
        locate("fences", Cache(tmp_path))
