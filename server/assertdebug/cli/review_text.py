"""What `assertdebug verify` prints."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from rich.padding import Padding

from assertdebug.cli.trace_tables import plain, trace_table
from assertdebug.present.reviews import compared_text, lines_text, tests_text
from assertdebug.present.story import both_stories
from assertdebug.present.verdicts import difference_text
from assertdebug.present.wording import listed, relative_name
from assertdebug.values.review import Review

_SHOWN_TRACES = 5
_SHOWN_NAMES = 12


def review_parts(review: Review, root: Path | None) -> Iterator[RenderableType]:
    for number, (changed, difference) in enumerate(review.differing):
        function = changed.function
        place = plain(f"{relative_name(function.path, root)}:{function.line}: ", "bold")
        yield place + plain("difference: ", "bold yellow") + plain(difference_text(difference))
        for title, version, story in both_stories(changed) if number < _SHOWN_TRACES else ():
            yield plain(f"\n  {title}:", "bold")
            yield Padding(trace_table(story, version.source), (0, 0, 0, 2), expand=False)
        if (example := changed.example(is_new=True)) and "\n" not in example:
            yield plain(f"\n  If that is meant, keep it as a test: assert {example}")
        yield ""
    if review.verdict.cases:
        yield plain(tests_text(review))
    for state, title in (("mended", "Mended"), ("still_failing", "Still failing"), ("not_run", "Not run")):
        if names := [one.case.id for one in review.verdict.cases if one.state == state]:
            yield plain(f"  {title}: {listed(names)}", "dim")
    yield from (plain(compared_text(one, root)) for one in review.functions)
    if review.unrun:
        yield plain(f"Changed, and never run: {listed([lines_text(one, root) for one in review.unrun], _SHOWN_NAMES)}")
