"""The options that name a model. It imports little, as a warm process starts only once they are parsed."""

import argparse
from pathlib import Path

from assertdebug.llm.endpoint import Endpoint


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "model", "Nothing is sent unless a model is named. The key is read from ASSERTDEBUG_API_KEY or OPENAI_API_KEY."
    )
    add = group.add_argument
    add("--model", metavar="NAME", help="the model, or Azure deployment, to ask (default: $ASSERTDEBUG_MODEL)")
    add("--base-url", metavar="URL", help="an OpenAI-compatible API (default: $OPENAI_BASE_URL, or OpenAI's)")
    add("--no-model", action="store_true", help="ask no model, even if one is named")
    add("--api-version", metavar="DATE", default="", help="use Azure OpenAI, with this version of its API")
    add("--context-window", metavar="TOKENS", type=int, help="default: 4096 on this computer, otherwise 32000")
    add("--model-timeout", metavar="SECONDS", type=float, default=Endpoint.timeout, help="for one reply (default: 300)")
    add("--model-log", metavar="FILE", type=Path, help="append all that is sent and received to this file")
