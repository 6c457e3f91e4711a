"""Imports a module or a package from a given path."""

import importlib
import importlib.machinery
import importlib.util
import sys
from types import ModuleType

from assertdebug_probe.host.unpatched import os


def import_file(path: str, name: str) -> ModuleType:
    """The module that is already loaded from the file, or else that file under the name."""

    def is_it(module: object) -> bool:
        filename = vars(module).get("__file__") if type(module) is ModuleType else None
        return (
            isinstance(filename, str)
            and filename.endswith(os.path.basename(path))
            and os.path.realpath(filename) == path
        )

    loaded = next(filter(is_it, [sys.modules.get(name), *sys.modules.values()]), None)
    if loaded:
        return loaded
    if "." in name and is_it(module := importlib.import_module(name)):
        return module
    # A script, or a file whose name another module has taken.
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(name, module)
    try:
        loader.exec_module(module)
    except BaseException:
        if sys.modules.get(name) is module:
            del sys.modules[name]
        raise
    return module


def import_package(folder: str, name: str) -> ModuleType:
    """A path entry would show the user's code our other packages."""
    spec = importlib.util.spec_from_file_location(name, os.path.join(folder, "__init__.py"))
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
