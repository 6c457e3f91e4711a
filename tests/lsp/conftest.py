import contextlib

import pytest

from tests.support.lsp_client import LspClient


@pytest.fixture
async def start(project, tmp_path):
    """Starts a server on the project, or on other folders."""
    async with contextlib.AsyncExitStack() as servers:

        async def start(*folders, settings=None, **options):
            options = {"storage": str(tmp_path / "storage"), **options}
            chosen = settings or (lambda path: {"budget": 150})
            return await servers.enter_async_context(
                LspClient(*folders or [project.root], settings=chosen, options=options)
            )

        yield start
