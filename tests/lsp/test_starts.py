"""From failing tests or a script to a fault anywhere in the project, over real LSP."""

import asyncio

TWO_BUGS = {
    "fees.py": "def fee(weight):\n    return weight - 5\n",
    "parcels.py": "from fees import fee\n\ndef postage(weights):\n    return [fee(weight) for weight in weights]\n",
    "names.py": "def initial(name):\n    return name[1]\n",
    "test_parcels.py": "from parcels import postage\n\ndef test_postage():\n    assert postage([7, 20]) == [12, 25]\n",
    "test_names.py": "from names import initial\n\ndef test_initial():\n    assert initial('Ada') == 'A'\n",
}


async def values(editor, path):
    return [hint["label"].removeprefix("→ ") for hint in await editor.hints(path)]


async def test_each_cause_of_the_failing_tests_has_its_own_result(project, start):
    project.write(TWO_BUGS)
    fees, parcels, names, test, _ = (project.root / name for name in TWO_BUGS)
    editor = await start()
    await editor.execute("debugTests")
    await editor.until(lambda: any("2 failures, with 2 causes" in message for message in editor.messages))
    assert editor.shown[-1] in [(fees, 1), (names, 1)]

    [failure], [other] = editor.failures(fees), editor.failures(names)
    assert "initial(name='Ada')" in other["message"]
    way = [
        (step["location"]["uri"], step["location"]["range"]["start"]["line"]) for step in failure["relatedInformation"]
    ]
    assert way == [(test.as_uri(), 3)]
    hover = await editor.hover(fees, 1)
    assert hover.startswith("```python") and "test_postage › postage › fee" in hover
    await editor.run(await editor.lens(test, r"Suspect: fee \(fees.py:2\)"))
    assert editor.shown[-1] == (fees, 1)

    run = (await editor.lens(fees, "Run again"))["arguments"][0]["run"]
    whole = await editor.private("run", run=run)
    assert whole["suspects"][0]["name"] == "fee"
    rows = {row["label"]: row for row in whole["calls"]["rows"]}
    assert (rows["fee#1"]["arguments"], rows["fee#1"]["returned"]) == ({"weight": "7"}, "2")
    await editor.execute("openCall", run=run, case=whole["calls"]["case"], call=rows["postage#1"]["call"])
    assert await values(editor, parcels) == ["weights = [7, 20]", "returned [2, 15]"]
    await editor.run(await editor.lens(parcels, "Values of postage#1 · Close"))
    assert await values(editor, parcels) == []

    editor.edit(fees)
    assert await editor.action(fees, "return", "^All 2 together")
    await editor.run(await editor.action(fees, "return", r"^Change .*weight \+ 5"))
    assert editor.failures(fees) == [] and await editor.lenses(fees) == []
    assert editor.failures(names) == [other]


async def test_one_case_of_a_test_leads_to_a_constant_and_no_file_opens_under_a_typist(project, start):
    test = """
        import pytest
        from units import grams

        @pytest.mark.parametrize("unit", ["g", "k::g"])
        def test_grams(unit):
            assert grams(unit) > 0
    """
    units = "from tables import GRAMS\n\ndef grams(unit):\n    return GRAMS[unit]\n"
    project.write({"test_units.py": test, "units.py": units, "tables.py": "GRAMS = {'g': 1, 'k::g': 1000 // 0}\n"})
    path, tables, notes = (project.root / name for name in ("test_units.py", "tables.py", "notes.py"))
    editor = await start()
    editor.edit(notes, "")
    run = asyncio.ensure_future(editor.execute("debugTests", uri=path.as_uri()))
    await editor.until(lambda: editor.progress)
    editor.edit(notes, "typing")
    await run
    await editor.until(lambda: any("the suspect is GRAMS (tables.py:1)" in message for message in editor.messages))
    assert editor.shown == [] and "ZeroDivisionError" in editor.failures(tables)[0]["message"]

    editor.edit(tables, "GRAMS = {'g': 1, 'k::g': 0}\n")
    assert (await editor.lenses(tables))[0]["title"] == "Edited since the last run · Run again"
    await editor.execute("debugTests", uri=path.as_uri(), test="test_grams[g]")
    assert editor.messages[-1] == "No failure in test_grams[g]. 1 test ran; none failed."


async def test_a_script_that_ends_well_is_told_what_a_call_should_return(project, start):
    script = """
        import sys
        from .sums import double

        print(sys.argv[1], double(int(input())))
    """
    project.write({"tool/__init__.py": "", "tool/main.py": script, "in put.txt": "7\n"})
    project.write({"tool/sums.py": "def double(n):\n    return n + 2\n"})
    path, sums = project.root / "tool/main.py", project.root / "tool/sums.py"
    editor = await start()
    await editor.execute("debugScript", uri=path.as_uri(), arguments="'so: (x)' < 'in put.txt'")
    assert editor.messages[-1].startswith("python -m tool.main 'so: (x)' ended well")
    hover = await editor.hover(path, 0)
    assert "so: (x) 9" in hover and "double#1(n=7) → 9" in hover

    stated = {"arguments": "so", "input": "7\n", "call": "double#1", "shouldReturn": "14"}
    await editor.execute("debugScript", uri=path.as_uri(), **stated)
    assert "returned 9, expected 14" in editor.failures(sums)[0]["message"]
    editor.edit(sums)
    await editor.run(await editor.action(sums, "return", r"n \* 2"))
    assert editor.failures(sums) == [] and "so 14" in await editor.hover(path, 0)


async def test_a_start_at_a_sound_function_points_to_the_fault_in_another_file(project, start):
    test = """
        from prices import price
        from receipts import receipt

        def test_receipt():
            assert receipt(price(30)) == "due: 34"
    """
    project.write({"test_receipts.py": test, "prices.py": "def price(net):\n    return net - 4\n"})
    project.write({"receipts.py": "def receipt(amount):\n    return f'due: {amount}'\n"})
    receipts, prices = project.root / "receipts.py", project.root / "prices.py"
    editor = await start()
    await editor.debug(receipts, "return")
    await editor.until(lambda: "receipt: the suspect is price (prices.py:2)." in editor.messages)
    assert editor.shown == [] and editor.failures(receipts) and editor.failures(prices)
    assert await values(editor, prices) == ["net = 30", "returned 26"]
    assert await editor.lens(receipts, "Suspect: price") and await editor.lens(prices, "verified fix")
    editor.edit(prices)
    assert await editor.action(prices, "return", r"net \+ 4")


async def test_a_start_that_cannot_be_made_is_refused_with_the_next_step(project, start):
    uri = (project.write({"app.py": "print(1)\n"}).root / "app.py").as_uri()
    editor = await start()
    refusals = {
        "use Debug This Script": ("debugTests", {}),
        "There is no file": ("debugTests", {"uri": uri.replace("app.py", "test_gone.py")}),
        "no closing quotation": ("debugScript", {"uri": uri, "arguments": "'a"}),
        "Name another file after `<`": ("debugScript", {"uri": uri, "arguments": "< missing.txt"}),
        "needs `shouldReturn`": ("debugScript", {"uri": uri, "call": "f"}),
        "is not a Python expression": ("debugScript", {"uri": uri, "call": "f", "shouldReturn": "two words"}),
        "has been cleared": ("rerun", {"run": 7}),
    }
    for words, (command, argument) in refusals.items():
        await editor.execute(command, **argument)
        assert words in editor.messages[-1]
