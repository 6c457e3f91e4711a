"""A run answers questions: what an expression was at a line, and where a value came from."""

import sys

import pytest

SHOP = {
    "rates.py": """
        DEFAULT = {'vat': 20}

        def percent(name):
            return DEFAULT[name]

        def rate(name):
            share = percent(name) / 10
            return share
    """,
    "cart.py": """
        from rates import percent, rate

        class Cart:
            def __init__(self, tax, limit=99):
                self.tax, self.limit, self.prices = tax, limit, []

            def add(self, price):
                self.prices.append(price)

            def total(self):
                total = 0
                for price in self.prices:
                    total += price * (1 + self.tax)
                return total

        def made():
            cart = Cart(rate('vat'))
            cart.shown = percent('vat')
            return cart
    """,
    "test_cart.py": """
        import pytest
        from cart import made

        @pytest.fixture
        def cart():
            return made()

        def test_total(cart):
            cart.add(10)
            cart.add(7 * 3)
            assert cart.total() == 37.2
    """,
}


def ask(project, *arguments):
    return project.cli_json("debug", "--python", sys.executable, "--budget", "120", *arguments)


@pytest.mark.parametrize(
    ("line", "expression", "way"),
    [
        (13, "self.tax", ["cart.py:10", "test_cart.py:11", "test_cart.py:8", "test_cart.py:6", "rates.py:7"]),
        (13, "price", ["cart.py:12", "cart.py:8", "test_cart.py:10"]),
        (14, "self.shown", ["cart.py:18", "rates.py:4", "rates.py:1"]),
        (14, "self.limit", ["cart.py:5", "cart.py:4"]),
        (14, "total", ["cart.py:13"]),
    ],
)
def test_a_value_is_followed_to_the_line_that_made_it(project, line, expression, way):
    _, report = ask(project.write(SHOP), "--at", f"cart.py:{line}", "--origin", expression)
    places = [f"{hop['file']}:{hop['line']}" for hop in report["origin"]]
    assert [place for place in dict.fromkeys(places[::-1]) if place in way][::-1] == way, report
    assert places[-1] == way[-1]


def test_an_expression_is_listed_for_every_pass(project):
    before = project.write(SHOP).files()
    status, report = ask(project, "--at", "cart.py:13", "--eval", "[total + one for one in (price, 1 // (price - 10))]")
    assert status == 0 and project.files() == before
    assert [one.get("value") or one["raised"][:17] for one in report["evaluated"]] == [
        "ZeroDivisionError",
        "[51.0, 30.0]",
    ]
    shown = project.cli("debug", "--python", sys.executable, "--at", "cart.py:8", "--eval", "price", "--call", "add#2")
    assert "pass 1: 21" in shown.stdout and "10" not in shown.stdout


def test_an_expression_runs_guarded(project):
    _, report = ask(project.write(SHOP), "--at", "cart.py:14", "--eval", "open('left.txt', 'w')")
    assert "guard" in report["evaluated"][0]["raised"] and not (project.root / "left.txt").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--at", "cart.py:13", "--eval", "self.prices.pop()"], "went another way"),
        (["--at", "cart.py:13", "--eval", "total = 1"], "not a Python expression"),
        (["--at", "cart.py:1", "--eval", "1"], "function"),
        (["--at", "nowhere.py:1", "--eval", "1"], "nowhere.py"),
        (["--eval", "1"], "need a line"),
        (["--at", "cart.py:13", "--origin", "1 + total"], "not a variable"),
        (["--at", "cart.py:13", "--origin", "nothing"], "no recorded value"),
        (["--at", "cart.py:13", "--eval", "1", "--call", "add"], "That line is in Cart.total"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(project, arguments, words):
    status, report = ask(project.write(SHOP), *arguments)
    assert status == 2 and words in report["error"] and not report["evaluated"]
