"""The script that the server starts. It loads the probe by location, so that none of our packages joins `sys.path`."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036 - this is the user's interpreter
        sys.exit("It is Python " + sys.version.split()[0] + ", and 3.10 or newer is needed")
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]

    sys.dont_write_bytecode = False  # Only while the probe itself loads: compiling it would delay every run.

    import importlib.util
    import os

    folder = os.path.dirname(__file__)
    spec = importlib.util.spec_from_file_location("assertdebug_probe", os.path.join(folder, "__init__.py"))
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)

    from assertdebug_probe.main import main
    from assertdebug_probe.protocol.warm import WARM_OPTION

    if sys.argv[1:2] == [WARM_OPTION]:
        from assertdebug_probe.warm.parent import WarmParent

        WarmParent(int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]).serve()
    main()
