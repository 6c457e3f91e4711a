"""Makes arguments for a function, shrinks them and spells the call. Runs nothing."""

from assertdebug.inputs.domain import Domain
from assertdebug.inputs.nearby import constants_of, neighbours, strays
from assertdebug.inputs.shrinking import input_size, shrink
from assertdebug.inputs.spelling import call_text

__all__ = ["Domain", "call_text", "constants_of", "input_size", "neighbours", "shrink", "strays"]
