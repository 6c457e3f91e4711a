"""The connection test of "Choose Model"."""

from assertdebug.llm.model import Model
from assertdebug.values.conversation import Message


async def check_connection(model: Model, timeout: float = 60.0) -> None:
    """Sends one fixed line, and none of the user's code. Raises ModelError."""
    await model.complete([Message("user", "Reply with the word OK.")], 16, timeout)
