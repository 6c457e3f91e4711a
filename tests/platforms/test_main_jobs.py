"""Each way in, from the command line. `scripts/test-wine` runs these on Windows' Python too."""

import json

from tests.support.lsp_client import LspClient

PRICES = """
def total(prices, free_from):
    print("✓ adding up")
    amount = sum(prices)
    if amount > free_from:
        return amount
    return amount + 5
"""
TESTS = """
from prices import total

def test_below(): assert total([10], 50) == 15
def test_above(): assert total([60], 50) == 60
def test_at_the_limit(): assert total([20, 30], 50) == 50
"""
FILES = {"prices.py": PRICES, "test_prices.py": TESTS}


def test_from_a_function(project):
    finished = project.write(FILES).cli("debug", "prices.py::total", "--apply", encoding="utf-8")
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "50 > 50 → False" in finished.stdout
    assert "amount >= free_from" in project.read("prices.py")


def test_from_a_test(project):
    status, result = project.write(FILES).cli_json("debug", "test_prices.py::test_at_the_limit", "--apply")
    assert (status, result["warnings"]) == (0, [])
    assert "amount >= free_from" in project.read("prices.py")


def test_from_a_script(project):
    script = "from prices import total\nassert total([10], 50) == 15\nassert total([20, 30], 50) == 50\n"
    finished = project.write({"prices.py": PRICES, "shop.py": script}).cli("run", "--json", "shop.py")
    result = json.loads(finished.stdout)
    assert (finished.returncode, result["findings"][0]["file"]) == (1, "prices.py")
    assert "amount >= free_from" in result["edits"][0]["diff"]


def test_a_patch_is_verified(project, tmp_path):
    def verify(condition):
        patch = "--- a/prices.py\n+++ b/prices.py\n@@ -4,2 +4,2 @@\n-    if amount > free_from:\n"
        (tmp_path / "change.diff").write_text(f"{patch}+    if {condition}:\n         return amount\n", newline="\n")
        return project.cli("verify", "--patch", tmp_path / "change.diff", encoding="utf-8")

    project.write(FILES)
    right, wrong = verify("amount >= free_from"), verify("amount <= free_from")
    assert (right.returncode, wrong.returncode) == (0, 1), right.stdout + right.stderr
    assert "test_below" in wrong.stdout


def test_doctor(project):
    finished = project.write(FILES).cli("doctor", encoding="utf-8")
    assert finished.returncode == 0
    assert "ok      tests: collected 3 tests" in finished.stdout
    assert "ok      debugpy" in finished.stdout


async def test_the_language_server_ends_without_a_word(project, capfd):
    async with LspClient(project.root):
        pass
    assert capfd.readouterr().err == ""
