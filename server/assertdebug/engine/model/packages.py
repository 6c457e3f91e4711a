"""A package that a model asks for is reported. Nothing is ever installed."""

import re
import sys

from assertdebug.engine.session import Session
from assertdebug.llm.replies import requested_packages

_MISSING = re.compile(r"No module named '(\w+)")


def report_packages(session: Session, reply: str, failure: str = "") -> None:
    """`failure` is how the reply's code failed, if it was run."""
    names = [*requested_packages(reply), *_MISSING.findall(failure)]
    wanted = [name for name in dict.fromkeys(names) if name not in sys.stdlib_module_names]
    if wanted:
        session.warn(
            f"The model asked for {', '.join(wanted[:8])}. Nothing was installed: "
            "if you trust what is missing, install it yourself and run again."
        )
