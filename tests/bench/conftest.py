import json

import pytest

from tests.bench.rows import write_rows


class Bench:
    """Runs the real command on rows that the test wrote, with a cache of its own."""

    def __init__(self, project):
        self.project = project
        self.output = project.root / "run.jsonl"

    def arguments(self, *rows):
        path = write_rows(self.project.root / "set.jsonl", *rows)
        return ["bench", str(path), f"--cache={self.project.root / 'cache'}", f"--output={self.output}", "--workers=1"]

    def run(self, rows, *options):
        """The summary. Budgets are generous because the machine may be busy; no run here uses one up."""
        finished = self.project.cli(*self.arguments(*rows), "--budget=120", "--json", *options)
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout)

    @property
    def results(self):
        return [json.loads(line) for line in self.output.read_text().splitlines()]


@pytest.fixture
def bench(project):
    return Bench(project)
