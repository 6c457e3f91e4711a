"""The engine's advice names options of the command line. In an editor, the same things are done otherwise.

Whole phrases are replaced, since a message may also quote a script's own options.
"""

_EXAMPLE = "(Debug with an Example)"
_PHRASES = {
    "(--example)": _EXAMPLE,
    "such as --example ": "with Debug with an Example, such as ",
    "(--python, or the setting assertdebug.python)": "(the setting assertdebug.python)",
    "(--python)": "(the setting assertdebug.python)",
    "(--budget)": "(the setting assertdebug.budget)",
    "name a test (--test)": "start from one test",
    "name tests with --test": "start from one test or one file of tests",
    "name other tests with --test": "start from another test",
    "Name one test with --test": "Start from one test",
    "Name a test with --test, a function, or a script with `assertdebug run`": (
        "Start from a function, or use Debug This Script"
    ),
    "Name a function (FILE::QUALNAME), or start from a script with `assertdebug run`": (
        "Start from a function, or use Debug This Script"
    ),
    ", or give the change as a patch (--patch)": "",
    ", or name the revision that it is for (--base). If it is applied already, leave --patch out": "",
    "(assertdebug run)": "(Debug This Script)",
    "use --model and --base-url, or Choose Model in the editor": "use Choose Model",
    "Name one with --model, or run Choose Model in the editor": "Run Choose Model",
    "or use --expect": "or use Debug with an Expectation first",
    "Give it as standard input.": "Run Debug This Script again, and give it as standard input.",
}


def for_the_editor(message: str) -> str:
    for phrase, replacement in _PHRASES.items():
        message = message.replace(phrase, replacement)
    return message
