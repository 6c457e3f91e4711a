"""Where a model is served. Only the user makes one of these: nothing in it comes from a project's files."""

import ipaddress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from assertdebug.values.errors import RunError

OPENAI_URL = "https://api.openai.com/v1"
AZURE_API_VERSION = "2024-10-21"


@dataclass(frozen=True)
class Endpoint:
    """An `api_version` selects Azure OpenAI, where `model` is a deployment. `timeout` bounds one question."""

    model: str
    base_url: str = OPENAI_URL
    key: str = field(default="", repr=False)
    api_version: str = ""
    context_window: int | None = None
    timeout: float = 300.0

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.base_url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not self.base_url.isprintable() or " " in self.base_url:
            raise RunError(f"{self.base_url!r} is not an HTTP address.", "Give one such as http://localhost:11434/v1.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise RunError("The API key has a line break or a character that HTTP cannot carry.", "Enter it again.")

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def address(self) -> str:
        """The URL for messages, without a password or a query."""
        parts = urlsplit(self.base_url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    @property
    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def is_azure(self) -> bool:
        # Azure's /openai/v1 addresses speak the ordinary protocol.
        return bool(self.api_version) or (self.host.endswith(".openai.azure.com") and "/v1" not in self.base_url)

    @property
    def is_openai(self) -> bool:
        return self.host == "api.openai.com"

    @property
    def window(self) -> int:
        # Local servers often start with 4,096 tokens, and some cut a longer prompt without a word.
        return self.context_window or (4096 if self.is_local else 32_000)
