"""Django, FastAPI and Flask, each with a bug that only a request or a query shows."""

from tests.frameworks.outcomes import assert_mended_warm

SHOP = {
    "conf.py": """
        INSTALLED_APPS = ["shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "real.db"}}
        DATABASES["default"]["TEST"] = {"NAME": "test.db"}
    """,
    "shop/__init__.py": "",
    "shop/models.py": """
        from django.db import models
        class Item(models.Model):
            price = models.IntegerField()
        def dearest(is_open):
            if is_open:
                return None
            return max(item.price for item in Item.objects.all())
    """,
}


def test_pytest_django_gives_the_database_to_an_edit_that_is_the_first_to_query(mend):
    tests = """
        import pytest
        from shop.models import Item, dearest
        @pytest.mark.django_db
        def test_nothing_in_stock():
            with pytest.raises(ValueError):
                dearest(True)
        def test_closed():
            assert dearest(False) is None
    """
    files = {**SHOP, "test_shop.py": tests}
    report = mend("shop/models.py::dearest", files, ["pytest_django.plugin"], "DJANGO_SETTINGS_MODULE = conf")
    assert_mended_warm(report, "not is_open")


def test_djangos_runner_sets_a_class_up_once_for_all_edits(mend, tmp_path):
    manage = """
        import os, sys
        os.environ["DJANGO_SETTINGS_MODULE"] = "conf"
        from django.core.management import execute_from_command_line
        execute_from_command_line(sys.argv)
    """
    tests = f"""
        import traceback
        from django.test import TestCase
        from shop.models import Item, dearest
        class Prices(TestCase):
            @classmethod
            def setUpTestData(cls):
                Item.objects.bulk_create([Item(price=3), Item(price=7)])
                with open({str(tmp_path / "log")!r}, "a") as log:
                    print(*(frame.name for frame in traceback.extract_stack()), file=log)
            def test_new_item(self):
                Item.objects.create(price=9)
                self.assertEqual(dearest(True), 9)
            def test_open_and_closed(self):
                self.assertEqual((dearest(True), dearest(False)), (7, None))
    """
    report = mend(
        "shop/models.py::dearest", {**SHOP, "manage.py": manage, "shop/tests.py": tests}, allow_write=(tmp_path,)
    )
    assert_mended_warm(report, "not is_open")
    callers = (tmp_path / "log").read_text().split()
    assert (callers.count("calibrate"), callers.count("screen")) == (1, 0)


def test_fastapi_with_sqlalchemy(mend):
    app = """
        from fastapi import Depends, FastAPI
        from sqlalchemy import select
        from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
        class Base(DeclarativeBase):
            pass
        class Order(Base):
            __tablename__ = "orders"
            id: Mapped[int] = mapped_column(primary_key=True)
            cents: Mapped[int]
        def database():
            raise NotImplementedError
        app = FastAPI()
        @app.get("/large")
        def large(least: int, session=Depends(database)):
            return list(session.scalars(select(Order.id).where(Order.cents > least)))
    """
    tests = """
        import pytest
        from fastapi.testclient import TestClient
        from sqlalchemy import StaticPool, create_engine
        from sqlalchemy.orm import Session
        from app import Base, Order, app, database
        @pytest.fixture(scope="session")
        def engine():
            engine = create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})
            Base.metadata.create_all(engine)
            return engine
        @pytest.fixture
        def client(engine):
            with Session(engine) as session:
                session.add_all(Order(cents=cents) for cents in (99, 100, 101))
                app.dependency_overrides[database] = lambda: session
                yield TestClient(app)
        def test_large(client):
            assert client.get("/large?least=100").json() == [2, 3]
    """
    assert_mended_warm(mend("app.py::large", {"app.py": app, "test_app.py": tests}), "Order.cents >= least")


def test_flask(mend):
    app = """
        from flask import Flask, request
        app = Flask(__name__)
        @app.get("/page")
        def page():
            start = request.args.get("number", type=int) * 2
            return list("abcdef")[start : start + 3]
    """
    tests = """
        import pytest
        from app import app
        @pytest.mark.parametrize("number, letters", [(0, "ab"), (1, "cd"), (2, "ef")])
        def test_page(number, letters):
            assert app.test_client().get(f"/page?number={number}").json == list(letters)
    """
    assert_mended_warm(mend("app.py::page", {"app.py": app, "test_app.py": tests}), "start + 2")
