"""Gives each probe test databases of its own, and keeps Django away from the real ones."""

import contextlib
import platform
import shutil
import zlib
from collections.abc import Collection
from functools import partial
from typing import Any

from assertdebug_probe.host.unpatched import os
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.scratch_files import PREFIX

_LISTINGS = {"postgresql": "SELECT datname FROM pg_database", "mysql": "SHOW DATABASES"}


class Databases:
    """On a server, a database is named after the scratch folder, so it is known to be left over once that is gone."""

    def __init__(self, context: Context) -> None:
        from django.db.backends.base.base import BaseDatabaseWrapper

        self._context, self._scratch = context, context.scratch
        self._folders, name = os.path.split(context.scratch)
        self._family = f"test_assertdebug_{zlib.crc32(f'{platform.node()}{self._folders}'.encode()):08x}_"
        self._own = self._family + name.removeprefix(PREFIX)
        connect = BaseDatabaseWrapper.connect

        def connect_to_a_test_database(connection: Any) -> Any:
            self._divert(connection)
            return connect(connection)

        BaseDatabaseWrapper.connect = connect_to_a_test_database

    def _divert(self, connection: Any) -> None:
        """Code may query as it is imported, before there is a test database. Of a file, it gets a copy."""
        name = str(connection.settings_dict["NAME"] or "")
        if connection.vendor != "sqlite":
            if name and not name.startswith(self._own):
                raise RuntimeError(f"This would use the real database {name!r}, and not a test database")
        elif not (connection.is_in_memory_db() or name.startswith(self._scratch)):
            copy = os.path.join(self._scratch, f"copy-{zlib.crc32(name.encode())}.sqlite3")
            with contextlib.suppress(OSError):
                shutil.copyfile(name, copy)
            connection.settings_dict["NAME"] = copy

    def default(self) -> dict[str, bool]:
        from django.db import connections

        return {} if connections["default"].settings_dict["ENGINE"].endswith("dummy") else {"default": False}

    def rename(self, aliases: Collection[str] | None) -> None:
        from django.db import connections

        numbers: dict[object, int] = {}
        for connection in connections.all():
            test = connection.settings_dict["TEST"]
            if connection.vendor == "sqlite":
                if test["NAME"] and not connection.creation.is_in_memory_db(str(test["NAME"])):
                    number = numbers.setdefault(str(test["NAME"]), len(numbers))
                    test["NAME"] = os.path.join(self._scratch, f"test-{number}.sqlite3")
                continue
            is_used = (aliases is None or connection.alias in aliases) and not test["MIRROR"]
            if connection.vendor in _LISTINGS:
                test["NAME"] = (
                    f"{self._own}_{numbers.setdefault(connection.creation.test_db_signature(), len(numbers))}"
                )
                if is_used:
                    self._drop(connection, own=False)
                    # A worker never comes to the runner's teardown.
                    self._context.wire.last_acts.append(partial(self._drop, connection.copy(), own=True))
            elif is_used and connection.vendor != "unknown":
                raise RuntimeError(f"Several test databases at once are not supported on {connection.display_name}")

    def _drop(self, connection: Any, own: bool) -> None:
        """This probe's databases, or else those that earlier ones have left."""
        force = " WITH (FORCE)" if connection.vendor == "postgresql" else ""
        with contextlib.suppress(Exception), connection._nodb_cursor() as cursor:
            cursor.execute(_LISTINGS[connection.vendor])
            for (name,) in cursor.fetchall():
                folder = os.path.join(self._folders, PREFIX + name.removeprefix(self._family).rpartition("_")[0])
                if name.startswith(self._family) and (folder == self._scratch if own else not os.path.exists(folder)):
                    cursor.execute(f"DROP DATABASE IF EXISTS {connection.ops.quote_name(name)}{force}")


def separate_test_databases(context: Context) -> None:
    """For pytest-django, which sets them up only once a test asks. A project may replace that step with its own."""
    from django.test import utils

    set_up = utils.setup_databases

    def setup_databases(*arguments: Any, **options: Any) -> Any:
        Databases(context).rename(options.get("aliases"))
        return set_up(*arguments, **{**options, "keepdb": False})

    utils.setup_databases = setup_databases
