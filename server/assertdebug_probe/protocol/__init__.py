"""All that crosses between the server and the probe, and the only part of the probe that the server imports.

Messages are typed dicts, which cost nothing to define or to decode. They travel as JSON, one a line, so a tuple arrives
as a list: unpack it, and do not hash or compare it.
"""

MESSAGE_START = b"\x1e"
"""Before each event, because a sitecustomize module may print before the probe has taken over stdout."""
