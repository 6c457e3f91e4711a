"""Starts the language server from the packages that the extension carries."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "dist" / "python"))

from assertdebug.lsp.server import serve

serve()
