"""The editor goes on with the tests for which a run had no time."""

import asyncio
import time

import pytest

from tests.support.lsp_client import PATIENCE
from tests.verify.test_preferred import WAITS_FOR_A_FILE, write


@pytest.mark.parametrize(("offset", "preferred"), [(5, [True]), (0, [])], ids=["confirmed", "withdrawn"])
async def test_a_fix_with_tests_left_is_checked_in_the_background(project, start, offset, preferred):
    write(project, "a table built at import", offset=offset).write(WAITS_FOR_A_FILE)
    path = project.write({"pyproject.toml": "[tool.assertdebug]\ncase-timeout = 100\n"}).root / "ages.py"
    editor = await start(settings=lambda _: {"budget": 20})

    async def fixes():
        actions = await editor.actions(path, editor.line_of(path, "return"))
        return [action for action in actions if "age >= 18" in action["title"]]

    await editor.debug(path, "return")
    [fix] = await fixes()
    assert (fix["isPreferred"], "left" in fix["title"]) == (False, True)

    (project.root / "slow").unlink()
    deadline = time.monotonic() + PATIENCE
    while [fix["isPreferred"] for fix in await fixes()] == [False] and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
    assert [fix["isPreferred"] for fix in await fixes()] == preferred
    if not preferred:
        await editor.until(lambda: any("test_ask" in message for message in editor.messages))
