"""The guard stops writes but not reads, and what a model's expression reads is sent away."""

import ast

REFUSED = ("open", "eval", "exec", "compile", "input", "breakpoint", "environ", "getenv", "read_text", "read_bytes")
_WAYS_ROUND = ("__import__", "__builtins__", "__globals__", "__subclasses__", "__loader__", "__getattribute__")


def objection_to_running(code: str) -> str | None:
    try:
        nodes = list(ast.walk(ast.parse(code.strip())))
    except (SyntaxError, ValueError, RecursionError):
        return "That is not Python."
    names = {node.id if isinstance(node, ast.Name) else getattr(node, "attr", "") for node in nodes}
    is_a_pattern = "re.compile(" in code and code.count("compile") == code.count("re.compile(")
    refused = names.intersection((*REFUSED, *_WAYS_ROUND)) - ({"compile"} if is_a_pattern else set())
    return f"{min(refused)} may not be used here." if refused else None
