"""Chooses a model from the command line and the environment, and never from a project's files."""

import argparse
import math
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from assertdebug.llm.endpoint import OPENAI_URL, Endpoint
from assertdebug.llm.exchanges import Exchange, RecordedModel
from assertdebug.llm.model import Model
from assertdebug.source.files import write_error
from assertdebug.values.errors import RunError

SMALLEST_WINDOW = 512


def model_from(args: argparse.Namespace) -> Model | None:
    if args.no_model:
        return None
    name = args.model or os.environ.get("ASSERTDEBUG_MODEL")
    if not name:
        if args.base_url:
            raise RunError("--base-url was given without a model.", "Add --model NAME.")
        return None
    from assertdebug.llm.http_model import HttpModel  # A run with no model must not wait for it.

    model = HttpModel(_endpoint(name, args))
    if args.model_log is None:
        return model
    _append(args.model_log, "")
    return RecordedModel(model, partial(_record, args.model_log))


def _endpoint(name: str, args: argparse.Namespace) -> Endpoint:
    if not 0 < args.model_timeout < math.inf:
        raise RunError(f"--model-timeout is {args.model_timeout:g}.", "Give a positive number of seconds.")
    if args.context_window is not None and args.context_window < SMALLEST_WINDOW:
        raise RunError(f"--context-window is {args.context_window}.", f"Give at least {SMALLEST_WINDOW} tokens.")
    url = args.base_url or os.environ.get("AZURE_OPENAI_ENDPOINT" if args.api_version else "OPENAI_BASE_URL")
    if args.api_version and not url:
        raise RunError("Azure OpenAI needs the address of your resource.", "Add --base-url URL.")
    endpoint = Endpoint(name, url or OPENAI_URL, "", args.api_version, args.context_window, args.model_timeout)
    variable = "AZURE_OPENAI_API_KEY" if endpoint.is_azure else "OPENAI_API_KEY"
    key = (os.environ.get("ASSERTDEBUG_API_KEY") or os.environ.get(variable, "")).strip()
    if endpoint.is_openai and not key:
        raise RunError(
            f"{name} at OpenAI needs an API key.", "Set OPENAI_API_KEY, or add --base-url for a local model."
        )
    return replace(endpoint, key=key)


def _record(path: Path, exchange: Exchange) -> None:
    _append(path, exchange.text)


def _append(path: Path, text: str) -> None:
    try:
        with path.open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(text)
    except OSError as error:
        raise write_error(path, error, "give --model-log another file") from None
