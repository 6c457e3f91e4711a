"""An editor without the extension gets its previews as one question."""

from pathlib import Path

from assertdebug.lsp.editor import Editor
from assertdebug.values.report import Candidate, Fix
from assertdebug.values.report import Tested as Checks
from assertdebug.values.text import FileChange, SourceText, TextEdit


class TakesTheLast(Editor):
    async def ask(self, message, options):
        self.shown = message
        return options.index(options[-1])


async def test_every_proposal_that_can_be_picked_is_shown():
    source = SourceText(Path("app.py"), "x = 0\n")
    fixes = [
        Fix(Candidate("Set x", "model", (FileChange(source, (TextEdit(4, 5, value),)),)), Checks()) for value in "12"
    ]
    editor = TakesTheLast(None)
    assert await editor.preview("Implement f", fixes) is fixes[1]
    assert "+x = 1" in editor.shown and "+x = 2" in editor.shown
