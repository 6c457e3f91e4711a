"""What a test or a script does to the world is done no more often than needed."""

LOGS = "def log(name):\n    with open('log', 'a') as file:\n        print(name, file=file)\n"


def test_a_failing_test_runs_unguarded_three_times_and_a_passing_one_once(project):
    tests = "def test_red(): log('red'); assert f(2) == 4\ndef test_green(): log('green'); assert f(0) == 0\n"
    project.write({"m.py": "def f(x):\n    return 3 * x\n", "test_m.py": "from m import f\n" + LOGS + tests})
    assert project.debug("m.py::f", budget=30).findings[0].trace
    assert sorted(project.read("log").split()) == ["green", "red", "red", "red"]


def test_a_script_that_crashes_runs_unguarded_twice(project):
    project.write({"s.py": LOGS + "def f(x):\n    return 1 // x\nlog('ran')\nf(0)\n"})
    assert "ZeroDivisionError" in project.cli("run", "--budget", "30", "--", "s.py").stdout
    assert project.read("log").split() == ["ran", "ran"]
