import subprocess
import sys

import pytest

from assertdebug.source.context import Context
from assertdebug.source.files import read_source
from assertdebug.source.targets import find_target
from assertdebug.values.code import Project
from assertdebug.values.text import Location, SourceText

FILES = {
    "__init__.py": "from .items import Item\nraise SystemExit\n",
    "base.py": "class Base:\n    def fee(self):\n        return 3\n",
    "tax.py": "def rate():\n    return 0.2\n\ndef unrelated():\n    return 'tax'\n",
    "ink.py": "class Pen:\n    def write(self):\n        return 'ink'\n",
    "items.py": (
        "class Item:\n    price: int\n    def cost(self):\n        return self.price\n"
        "    def label(self):\n        return 'label'\n"
    ),
    "cart.py": (
        "import math\nfrom store import Item\nfrom . import tax\nfrom .base import Base\n"
        "LIMIT = 10\nOTHER = 'other'\n"
        "def clamp(x):\n    return min(x, 99)\n"
        "class Cart(Base):\n    def __init__(self):\n        self.items = []\n"
        "    def total(self, item: Item, pen):\n"
        "        return clamp(math.ceil(item.cost() * tax.rate())) + self.fee() + LIMIT + pen.write()\n"
    ),
}


@pytest.fixture
def context(tmp_path):
    (tmp_path / "store").mkdir()
    for name, text in FILES.items():
        (tmp_path / "store" / name).write_text(text)
    target = find_target(read_source(tmp_path / "store/cart.py"), "Cart.total")
    return lambda **options: Context(target, Project(tmp_path, tmp_path, "store.cart"), **options)


def test_the_class_callees_types_and_constants_are_found_without_importing(context):
    fullest = context().versions()[0]
    for needed in ("self.items = []", "return 3", "price: int", "return self.price", "0.2", "99", "LIMIT = 10"):
        assert needed in fullest
    for needless in ("'other'", "'tax'", "'label'", "def total", "'ink'"):
        assert needless not in fullest
    assert "store" not in sys.modules


@pytest.mark.parametrize("name", ["__name__", "__file__", "__doc__", "__package__"])
def test_a_name_that_python_supplies_has_no_definition(tmp_path, name):
    source = SourceText(tmp_path / "a.py", f"LIMIT = 1\ndef f():\n    return {name}, LIMIT\n")
    context = Context(find_target(source, "f"), Project(tmp_path, tmp_path, "a"))
    assert context.versions()[0] == "LIMIT = 1"


def test_versions_shrink_to_nothing(context):
    versions = context().versions()
    assert versions[-1] == ""
    assert any("def clamp(x): ..." in version for version in versions)


def test_a_callee_seen_at_run_time_and_unsaved_text_are_used(context, tmp_path):
    unsaved = SourceText(tmp_path / "store/tax.py", "def rate():\n    return 0.7\n")
    fullest = context(buffers=[unsaved], called=[Location(tmp_path / "store/ink.py", 2)]).versions()[0]
    assert "'ink'" in fullest
    assert "0.7" in fullest


@pytest.mark.parametrize(
    ("name", "part"), [("self.fee", "return 3"), ("tax.unrelated", "'tax'"), ("Item.label", "'label'"), ("OTHER", "=")]
)
def test_a_definition_is_read_by_name(context, name, part):
    assert part in context().definition(name)


@pytest.mark.parametrize("name", ["math.ceil", "nothing", "tax", "", "self.items.x"])
def test_only_the_projects_definitions_are_read(context, name):
    assert context().definition(name) is None


def test_a_decorated_method_may_be_the_first_that_a_process_reads(tmp_path):
    (tmp_path / "m.py").write_text("class Job:\n    @property\n    def due(self):\n        return self\n")
    code = """if True:
        from pathlib import Path
        from assertdebug.source.context import Context, Project, read_source
        from assertdebug.source.targets import find_target
        here = Path.cwd()
        print(Context(find_target(read_source(here / "m.py"), "Job.due"), Project(here, here, "m")).versions()[0])
    """
    finished = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "class Job" in finished.stdout, finished.stderr
