"""What a server's failure means: whether to try again, and what to tell the user."""

import html
import math
import re
import time
from collections.abc import Iterable
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING

from assertdebug.llm.endpoint import Endpoint
from assertdebug.llm.model import ContextOverflow, ModelError, UnusableReply

if TYPE_CHECKING:
    import openai

FIRST_RETRY_SECONDS = 0.5

_OVERFLOW = re.compile(r"context[ _](length|window|size)|prompt is too long|input is too long|too many tokens", re.I)
_WINDOW = re.compile(r"(?:context (?:length|window|size) (?:is |of (?:only )?|\()|n_ctx\W+|tokens > )(\d{3,})", re.I)
_QUOTA = re.compile(r"insufficient_quota|exceeded your current quota|credit balance|insufficient credits", re.I)
_BY_THE_MINUTE = re.compile(r"per ?minute", re.I)
_PAGE = re.compile(r"\s*<(?:!doctype html|html)(?:.*?<title>([^<]*))?", re.I | re.S)
_DELAY = re.compile(r"(?:retry in|retryDelay\W+) ?([\d.]+)s")


def ran_out_of_room(error: "openai.APIError") -> bool:
    """What other servers say with a reply that is cut short."""
    return _status(error) == 400 and "output limit was reached" in str(error.body)


def refuses_tools(error: "openai.APIError") -> bool:
    return _status(error) in (400, 404, 422, 500) and bool(re.search(r"\btool|function.call", str(error.body), re.I))


def _is_out_of_quota(detail: str) -> bool:
    """Gemini says the same of its limit for a minute."""
    is_brief = _BY_THE_MINUTE.search(detail) or (_DELAY.search(detail) and "PerDay" not in detail)
    return bool(_QUOTA.search(detail)) and not is_brief


def refused_parameter(error: "openai.APIError", sent: Iterable[str]) -> str | None:
    detail = str(error.body)
    if _status(error) not in (400, 422) or _OVERFLOW.search(detail):
        return None
    return next((name for name in sent if name in detail), None)


def retry_delay(error: "openai.APIError", failures: int) -> float | None:
    """Seconds to wait before another try, or None when that cannot help."""
    status, detail = _status(error), str(error.body)
    passing = status is None or status in (408, 409, 429) or status >= 500
    if not passing or _is_out_of_quota(detail) or _OVERFLOW.search(detail):
        return None
    return _retry_after(error) or FIRST_RETRY_SECONDS * 2.0**failures


def explain(endpoint: Endpoint, error: "openai.APIError") -> ModelError:
    status, where = _status(error), endpoint.address
    if status is None:
        return ModelError(_connection_failure(endpoint, error.__cause__ or error))
    detail, said = str(error.body), f"HTTP {status}: {quoted(endpoint, error.body or 'no details')}"
    if status == 413 or (status != 429 and _OVERFLOW.search(detail)):
        window = _WINDOW.search(detail)
        return ContextOverflow(int(window.group(1)) if window else None)
    if "content_filter" in detail:
        return UnusableReply(f"The model refused to answer ({said}). Try another model.")
    if status == 402 or _is_out_of_quota(detail):
        return ModelError(f"The quota at {where} is used up ({said}). Check the account's billing and limits.")
    if status in (401, 403):
        problem = "refused the API key" if endpoint.key else "needs an API key"
        return ModelError(f"{where} {problem} ({said}). Set ASSERTDEBUG_API_KEY, or use Choose Model in the editor.")
    if status == 404 or "model_not_found" in detail:
        return ModelError(
            f"{where} has no model named {endpoint.model!r}, or is not the API's address ({said}). "
            "Check the model's name, and the URL: it usually ends in /v1."
        )
    if status == 429:
        wait = _retry_after(error)
        when = f"in {math.ceil(wait)} s" if wait else "later"
        return ModelError(f"{where} is limiting the rate of requests ({said}). Try again {when}.")
    if status < 400:
        return ModelError(f"{where} redirects elsewhere (HTTP {status}), which is not followed. Give the final URL.")
    if status >= 500:
        return ModelError(f"The model server at {where} failed ({said}). Read its log, or try again later.")
    if _PAGE.match(detail):
        return not_an_api(endpoint)
    return ModelError(f"{where} rejected the request ({said}). Check that {endpoint.model!r} is a chat model.")


def timed_out(endpoint: Endpoint, seconds: float) -> ModelError:
    setting = "the model timeout" if seconds == endpoint.timeout else "the budget"
    return ModelError(
        f"{endpoint.address} did not answer within {seconds:.3g} s. Raise {setting}, or use a faster model."
    )


def not_an_api(endpoint: Endpoint) -> ModelError:
    return ModelError(
        f"The answer from {endpoint.address} is not that of an OpenAI-compatible API. "
        "Check the URL: it usually ends in /v1."
    )


def reported(endpoint: Endpoint, error: object) -> ModelError:
    """For gateways that put an error in a reply with status 200."""
    return ModelError(
        f"{endpoint.address} reported an error ({quoted(endpoint, error)}). Check the URL and the model's name."
    )


def quoted(endpoint: Endpoint, body: object) -> str:
    """The server's own words: on one line, short, and without the key, which some servers echo."""
    text = str(body.get("message", body) if isinstance(body, dict) else body)
    if page := _PAGE.match(text):
        text = f'a web page, "{html.unescape(page[1]).strip()}"' if page[1] else "a web page"
    text = text.replace(endpoint.key, "<key>") if endpoint.key else text
    return "".join(filter(str.isprintable, " ".join(text.split())))[:200]


def _connection_failure(endpoint: Endpoint, cause: BaseException) -> str:
    kind = type(cause).__name__
    said = quoted(endpoint, str(cause) or kind)
    if kind.startswith(("Read", "Write", "RemoteProtocol")):
        return f"The model server at {endpoint.address} dropped the connection ({said}). Read its log, and try again."
    return f"Cannot reach the model at {endpoint.address} ({said}). Check the URL, and that its server is running."


def _status(error: "openai.APIError") -> int | None:
    return getattr(error, "status_code", None)


def _retry_after(error: "openai.APIError") -> float | None:
    headers = getattr(getattr(error, "response", None), "headers", {})
    value = headers.get("retry-after") or "".join(_DELAY.findall(str(error.body))[:1])
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        else:
            seconds = parsedate_to_datetime(value).timestamp() - time.time() if ":" in value else float(value)
    except ValueError:
        return None
    return seconds if 0 < seconds < math.inf else None
