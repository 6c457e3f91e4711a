"""Where a model is served. Only the user makes one of these: nothing in it comes from a project's files."""

import ipaddress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from assertdebug.values.errors import RunError

OPENAI_URL = "https://api.openai.com/v1"
AZURE_API_VERSION = "2025-04-01-preview"
"""Earlier ones are refused for reasoning models."""
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")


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
        return bool(self.api_version) or self.host.endswith(_AZURE_HOSTS)

    @property
    def has_deployments(self) -> bool:
        """Azure's /openai/v1 addresses speak the ordinary protocol."""
        ending = "/openai/v1" if self.api_version else "/v1"
        return self.is_azure and not urlsplit(self.base_url).path.rstrip("/").endswith(ending)

    @property
    def is_openai(self) -> bool:
        return self.host == "api.openai.com"

    @property
    def window(self) -> int:
        # Servers that people run themselves often start with 4,096 tokens, and some cut a longer prompt without a word.
        is_self_hosted = self.is_local or urlsplit(self.base_url).scheme == "http"
        return self.context_window or (4096 if is_self_hosted else 32_000)
