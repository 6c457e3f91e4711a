"""Fixes that come from the project itself: its values, its types, its constants, its habits and its history."""

import pytest

CASES = {
    "a member of the real type": (
        "from datetime import timedelta\ndef f(days):\n    return timedelta(days).seconds // 60\n",
        ["f(1) == 1440", "f(2) == 2880", "f(0.5) == 720"],
        "total_seconds()",
    ),
    "a keyword of a built-in": (
        "def f(text):\n    return text.splitlines()\n",
        [r"f('a\nb') == ['a\n', 'b']", "f('a') == ['a']"],
        "True)",
    ),
    "a constant": (
        "LIMIT = 10\nTOP = LIMIT * 2\ndef f(n):\n    return min(n, TOP), n > LIMIT\n",
        ["f(30) == (22, True)", "f(11) == (11, False)", "f(3) == (3, False)"],
        "LIMIT = 11",
    ),
    "a pattern of a class": (
        "import re\nclass Tag:\n    WORD = re.compile(r'[a-z_]+')\ndef f(text):\n    return Tag.WORD.findall(text)\n",
        ["f('a+b c') == ['a+b', 'c']", "f('x+') == ['x+']", "f('a b') == ['a', 'b']"],
        "[a-z_+]+",
    ),
    "a case that is not listed": (
        "def f(word):\n    return 1 if word.lower() in ('yes', 'on') else len(word)\n",
        ["f('True') == 1", "f('yes') == 1", "f('none') == 4", "f('no') == 2"],
        "('yes', 'on', 'true')",
    ),
    "punctuation": (
        "def f(text):\n    return float(text.strip())\n",
        ["f('1,204.5') == 1204.5", "f('2,000') == 2000", "f(' 5.25') == 5.25"],
        '.replace(",", "")',
    ),
    "a habit of the file": (
        "def g(path):\n    return path.replace('|', '/').upper()\ndef f(path):\n    return path.split('/')\n",
        ["f('a|b/c') == ['a', 'b', 'c']", "f('x|y') == ['x', 'y']", "f('a/b') == ['a', 'b']"],
        "path.replace('|', '/').split",
    ),
    "a guard that its neighbour has": (
        "def g(rows):\n    if rows and rows[0] == 'id':\n        rows = rows[1:]\n"
        "    total = len(rows)\n    return total\n"
        "def f(rows):\n    total = len(rows)\n    return rows, total\n",
        [
            "f(['id', 'a']) == (['a'], 1)",
            "f(['id']) == ([], 0)",
            "f(['a', 'id']) == (['a', 'id'], 2)",
            "f(['b']) == (['b'], 1)",
        ],
        "if rows and rows[0] == 'id'",
    ),
    "the same slip in two functions": (
        "def low(n):\n    return n // 3\ndef high(m):\n    return m // 3\n"
        "def f(n):\n    return low(n) if n < 9 else high(n)\n",
        ["f(1) == 1 / 3", "f(4) == 4 / 3", "f(10) == 10 / 3", "f(20) == 20 / 3"],
        "n / 3\ndef high(m):\n    return m / 3",
    ),
    "a helper that the file uses elsewhere": (
        "def escape_name(raw):\n    return raw.replace('<', '&lt;').replace('&x', '')\n"
        "def g(title):\n    return escape_name(title + '!')\n"
        "def f(name):\n    return '<b>' + name + '</b>'\n",
        ["f('a<') == '<b>a&lt;</b>'", "f('<<') == '<b>&lt;&lt;</b>'", "f('a') == '<b>a</b>'"],
        "'<b>' + escape_name(name) + '</b>'",
    ),
    "a result that is printed": ("def f(a):\n    print(a * 2)\n", ["f(2) == 4", "f(3) == 6"], "    return a * 2"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_first_fix_is_the_real_one(mend, name):
    text, examples, wanted = CASES[name]
    assert wanted in mend(text, "f", *examples).fixes[0].candidate.changes[0].after.text


def test_one_hunk_of_a_recent_change_is_undone(project, mend):
    old = "def f(name):\n    name = name.removeprefix('Dr ')\n    size = len(name)\n    return name, size\n"
    project.commit({"module.py": old})
    new = old.replace("    name = name.removeprefix('Dr ')\n", "").replace("name, size", "[name, size]")
    fix = mend(new, "f", "f('Dr No') == ['No', 2]", "f('Drum') == ['Drum', 4]").fixes[0].candidate
    assert fix.changes[0].after.text == old.replace("name, size", "[name, size]")
    assert fix.title.startswith("Undo a recent change")
