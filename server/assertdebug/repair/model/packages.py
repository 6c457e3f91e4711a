"""A package that a model asks for is reported. Nothing is ever installed."""

import sys

from assertdebug.llm.replies import requested_packages
from assertdebug.run import Remarks


def report_packages(remarks: Remarks, reply: str, missing: str = "") -> None:
    """`missing` is the module that the reply's code could not import, if it was run."""
    names = [*requested_packages(reply), *filter(None, [missing])]
    wanted = [name for name in dict.fromkeys(names) if name not in sys.stdlib_module_names]
    if wanted:
        remarks.warn(
            f"The model asked for {', '.join(wanted[:8])}. Nothing was installed: "
            "if you trust what is missing, install it yourself and run again."
        )
