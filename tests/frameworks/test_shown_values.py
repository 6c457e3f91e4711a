"""The objects of frameworks are shown as people know them."""

from assertdebug.present.json_report import report_json


def shown_values(project, python, function, files, ini=""):
    report = project.write({"pytest.ini": f"[pytest]\n{ini}", **files}).trace(function, python=python)
    return [text for row in report_json(report)["findings"][0]["short_trace"] for text in row["values"]]


def test_a_data_frame_shows_the_columns_in_use_and_what_changed(project, python):
    code = """
        def total(frame):
            frame = frame[frame["qty"] > 0]
            frame = frame.assign(cost=frame["qty"] * 2)
            return int(frame["cost"].sum())
    """
    test = """
        import pandas
        from m import total
        def test_total():
            assert total(pandas.DataFrame({**{f"c{n}": [n] * 3 for n in range(30)}, "qty": [1, 0, 2]})) == 7
    """
    shown = shown_values(project, python, "m.py::total", {"m.py": code, "test_m.py": test})
    assert {"frame.shape = (2, 31) (was (3, 31))", "frame['qty'] = [1, 2]", "frame['cost'] = [2, 4]"} <= set(shown)


def test_a_django_model_shows_its_fields_and_a_query_its_sql_without_running(project, python):
    models = """
        from django.db import models
        class Item(models.Model):
            price = models.IntegerField()
            note = models.TextField()
        def dear(item):
            others = Item.objects.filter(price__gt=item.price)
            copy = item
            return others
    """
    test = """
        from shop.models import Item, dear
        def test_dear(db, django_assert_num_queries):
            with django_assert_num_queries(0):
                others = dear(Item(price=3))
            assert others.count() == 1
    """
    conf = 'INSTALLED_APPS = ["shop"]\nDATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}\n'
    files = {"conf.py": conf, "shop/__init__.py": "", "shop/models.py": models, "test_shop.py": test}
    ini = "addopts = -p pytest_django.plugin\nDJANGO_SETTINGS_MODULE = conf"
    shown = shown_values(project, python, "shop/models.py::dear", files, ini)
    assert "others = QuerySet(sql=SELECT … FROM shop_item WHERE shop_item.price > %s, parameters=(3,))" in shown
    assert not any("Manager" in text for text in shown)
    assert "copy = Item(id=None, price=3, note='')" in shown


def test_sqlalchemy_and_flask_show_fields_sql_and_status(project, python):
    code = """
        import flask
        from sqlalchemy import select
        from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
        class Base(DeclarativeBase):
            pass
        class Item(Base):
            __tablename__ = "item"
            id: Mapped[int] = mapped_column(primary_key=True)
        def f():
            item = Item(id=3)
            query = select(Item).where(Item.id > 2)
            response = flask.Response("gone", 404)
            request = flask.Request.from_values("/a?b=1")
    """
    shown = shown_values(project, python, "m.py::f", {"m.py": code, "test_m.py": "import m\ndef test(): assert m.f()"})
    assert {
        "item = Item(id=3)",
        "query = Select(sql=SELECT item.id FROM item WHERE item.id > :id_1, parameters={'id_1': 2})",
        "response = Response(status=404, body=b'gone')",
        "request = Request(method='GET', path='/a', query='b=1')",
    } <= set(shown)
    assert not any("BinaryExpression" in text for text in shown)
