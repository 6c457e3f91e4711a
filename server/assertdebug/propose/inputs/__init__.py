"""Makes arguments for a function, shrinks them and spells the call. Runs nothing."""

from assertdebug.propose.inputs.calls import call_text
from assertdebug.propose.inputs.domain import Domain
from assertdebug.propose.inputs.shrinking import input_size, shrink

__all__ = ["Domain", "call_text", "input_size", "shrink"]
