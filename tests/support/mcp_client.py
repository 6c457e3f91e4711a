"""`assertdebug mcp`, driven by the official client."""

import json
import os
import sys
from contextlib import asynccontextmanager

from assertdebug.agents.pages import MOST_BYTES


@asynccontextmanager
async def serving(root, mode="auto", python=sys.executable):
    from mcp import Client, StdioServerParameters

    arguments = ["-m", "assertdebug", "mcp", "--python", str(python)]
    server = StdioServerParameters(command=sys.executable, args=arguments, cwd=root, env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        yield client


async def answer(client, tool, is_an_error=False, **arguments):
    """Its Markdown, once it has been seen to be short, and to agree with the structured content."""
    result = await client.call_tool(tool, arguments)
    [content], structured = result.content, result.structured_content
    assert bool(result.is_error) == is_an_error, content.text
    assert max(len(content.text.encode()), len(json.dumps(structured))) < MOST_BYTES
    assert content.text.startswith(structured["conclusion"])
    assert all(text in content.text for value in structured.values() if isinstance(value, list) for text in value)
    return content.text
