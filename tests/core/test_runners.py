"""Django's own runner, and the selection of tests without pytest."""

import asyncio
import sqlite3

from assertdebug.bench.experiment import Strategy
from assertdebug.source.discovery import suite_files_of
from assertdebug.values.settings import Budget
from assertdebug.workspace.job import Job, Search
from tests.support.environments import bare_environment
from tests.workspace.driving import open_workspace

SEARCH_ONLY = Strategy(debugpy=False, assertions=False, hierarchy=False)
SITE = {
    "site/manage.py": """
        import os, sys
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "conf")
        from django.core.management import execute_from_command_line
        execute_from_command_line(sys.argv)
    """,
    "site/conf.py": """
        INSTALLED_APPS = ["shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "real.db"}}
        DATABASES["default"]["TEST"] = {"NAME": "kept.db"}
        TEST_RUNNER = "runner.Runner"
    """,
    "site/runner.py": """
        import os
        from django.test.runner import DiscoverRunner
        class Runner(DiscoverRunner):
            def setup_test_environment(self):
                super().setup_test_environment()
                os.environ["SHOP"] = "open"
    """,
    "site/kept.db": "somebody's",
    "site/shop/__init__.py": "",
    "site/shop/models.py": """
        from django.db import connection, models
        connection.cursor().execute("INSERT INTO visits VALUES (1)")
        class Item(models.Model):
            price = models.IntegerField()
        def dearest():
            return min(item.price for item in Item.objects.all())
    """,
    "site/shop/tests.py": """
        import os
        from django.test import TestCase, TransactionTestCase
        from .models import Item, dearest
        class A(TransactionTestCase):
            def test_one(self):
                Item.objects.create(price=4)
                self.assertEqual((dearest(), os.environ["SHOP"]), (4, "open"))
        class B(TestCase):
            def test_two(self):
                Item.objects.bulk_create([Item(price=7), Item(price=3), Item(price=5)])
                self.assertEqual(dearest(), 7)
    """,
}


def test_django_runs_its_tests_in_its_order_and_no_file_changes(project):
    project.write(SITE)
    database = sqlite3.connect(project.root / "site/real.db")
    database.execute("CREATE TABLE visits (n)")
    database.close()
    before = project.files()
    report = project.debug("site/shop/models.py::dearest", workers=1, strategy=SEARCH_ONLY)
    assert [case.id for case in report.cases] == ["shop/tests.py::B::test_two", "shop/tests.py::A::test_one"]
    assert "max(" in report.fixes[0].candidate.changes[0].after.text and report.screened and not report.warnings
    assert project.files() == before


def test_tests_are_selected_without_pytest(project, tmp_path):
    tests = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n    def test_ab(self): pass\n"
    files = {"m.py": "", "test_top.py": tests, "pack/__init__.py": "", "pack/tests.py": tests}
    workspace = open_workspace(project, files, bare_environment(tmp_path / "bare"))

    def selected(*arguments):
        job = Job((), search=Search(suite_files_of(project.root, ()), arguments))
        return [result.case.id for result in asyncio.run(workspace.execute(job, Budget.of(120))).results]

    assert selected("pack") == ["pack/tests.py::T::test_a", "pack/tests.py::T::test_ab"]
    assert selected("test_top.py::T::test_a", "pack.tests.T.test_ab") == [
        "test_top.py::T::test_a",
        "pack/tests.py::T::test_ab",
    ]
