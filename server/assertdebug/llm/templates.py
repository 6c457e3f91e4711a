"""Loads prompt templates and fills them in.

A template is one user message with `$name` variables. A paragraph whose variables are all empty is left out.
"""

from collections.abc import Mapping
from pathlib import Path
from string import Template

from assertdebug.llm.model import ModelError

_PACKAGED = Path(__file__).with_name("templates")
BUILT_IN = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "prompts"


def render(name: str, variables: Mapping[str, str], overrides: Path | None = None) -> str:
    """Values are inserted once, as plain text: a `$` in the user's code is never read as a variable."""
    path = _locate(name, overrides)
    try:
        paragraphs = path.read_text(encoding="utf-8-sig").strip().split("\n\n")
        return "\n\n".join(filter(None, (_filled(paragraph, variables) for paragraph in paragraphs)))
    except KeyError as error:
        known = ", ".join(f"${variable}" for variable in sorted(variables))
        raise ModelError(f"The template {path} uses ${error.args[0]}, which is not set. Use only {known}.") from None
    except (OSError, UnicodeError) as error:
        raise ModelError(f"Cannot read the template {path} ({error}). Save it as UTF-8, or remove it.") from None
    except ValueError:
        raise ModelError(f"The template {path} has a $ that starts no variable. Write $$ for a dollar sign.") from None


def is_overridden(name: str, overrides: Path | None) -> bool:
    path = overrides / f"{name}.md" if overrides else None
    # A link could make a project send any of the user's files.
    return bool(overrides and path and path.is_file() and path.resolve().parent == overrides.resolve())


def _locate(name: str, overrides: Path | None) -> Path:
    if overrides is not None and not overrides.is_dir():
        raise ModelError(f"The prompts folder {overrides} does not exist. Create it, or remove the setting.")
    return (overrides if overrides and is_overridden(name, overrides) else BUILT_IN) / f"{name}.md"


def _filled(paragraph: str, variables: Mapping[str, str]) -> str:
    text = Template(paragraph).substitute(variables)
    names = [name for match in Template.pattern.finditer(paragraph) if (name := match["named"] or match["braced"])]
    return "" if names and not any(variables[name].strip() for name in names) else text
