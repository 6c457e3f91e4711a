"""Writes random functions that use every kind of control flow, and records all that running one does."""

import contextlib
import itertools

VARIABLES = ["a", "b", "c", "d", "e"]
FLAVOURS = ["function", "generator", "coroutine", "method", "nested"]


class ProgramWriter:
    def __init__(self, random, flavour):
        self.random, self.flavour, self.labels = random, flavour, itertools.count()

    def module(self):
        body = ["global g", "c = 1", *self.block(0, False, 7), "return a, c"]
        lines = [f"{'async ' * (self.flavour == 'coroutine')}def f(a, b):", *indented(body)]
        if self.flavour == "method":
            lines = ["class K:", *indented(["__n = 2", "def f(self, a, b):", *indented(body)]), "f = K().f"]
        if self.flavour == "nested":
            lines = ["def outer(n):", *indented([lines[0], "    nonlocal n", *lines[1:], "return f"]), "f = outer(2)"]
        return "\n".join(["g = 0", *lines, ""])

    def variable(self):
        extra = {"method": ["self.__n"], "nested": ["n"]}.get(self.flavour, [])
        return self.random.choice([*VARIABLES, "a", "b", "c", "c", "g", *extra])

    def value(self):
        x, y = self.variable(), self.variable()
        return self.random.choice([x, "1", "2", f"({x} + {y}) % 7", f"risky({x})", f"sum(d + {x} for d in (1, 2))"])

    def test(self):
        x = self.variable()
        return self.random.choice([f"{x} % 2", f"{x} > 1", f"{x} and (e := {self.value()})", f"(d := {x}) > 2"])

    def block(self, depth, in_loop, most=3):
        return [line for _ in range(self.random.randint(most // 2, most)) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        if depth < 3 and self.random.random() < 0.45 - 0.1 * depth:
            return self.compound(depth + 1, in_loop)
        x, value, label = self.variable(), self.value(), next(self.labels)
        if self.random.random() < 0.2:
            jumps = ["return", "return False", f"return {value}", f"return [{value}]", "raise KeyError"]
            jump = self.random.choice(jumps + ["break", "continue"] * 4 * in_loop)
            return self.random.choice([[f"if {self.test()}:", f"    {jump}"], [f"if {self.test()}: {jump}"]])
        if self.random.random() < 0.12:
            local = self.random.choice(VARIABLES)
            return self.random.choice(
                [
                    [f"later.append(lambda: {x})"],
                    ["log(later and later[-1]())"],
                    [f"later.append(({x} for _ in range(99)).__next__)"],
                    ["def bump():", f"    nonlocal {local}", f"    {local} += 1", "later.append(bump)"],
                    [f"del {local}"],
                    ["log('''one", "  two''')"],
                    ["log(next(iter(())))"],
                ]
            )
        pause = {"generator": [f"{x} = yield {value}"], "coroutine": [f"{x} = await Pause({value})"]}
        plain = [f"{x} = {value}", f"{x} = {value}", f"{x} += {value}", f"log({label}, {value})  # note {label}"]
        return [self.random.choice(plain + pause.get(self.flavour, []))]

    def compound(self, depth, in_loop):
        def clause(header, looping=in_loop, chance=1.0):
            body = indented(self.block(depth, looping)) if self.random.random() < chance else []
            return [header, *body] if body else []

        caught = self.random.choice(["KeyError", "ValueError as e", "(StopIteration, NameError)", "Exception"])
        return self.random.choice(
            [
                lambda: clause(f"if {self.test()}:") + clause("elif b:", chance=0.3) + clause("else:", chance=0.5),
                lambda: clause(f"for {self.variable()} in range(b % 4):", True) + clause("else:", chance=0.2),
                lambda: clause("while fuel():", True),
                lambda: clause("try:") + clause(f"except {caught}:") + clause("else:", chance=0.3),
                lambda: clause("try:") + clause("finally:", False),
                lambda: clause("with suppress(ValueError):"),
                lambda: ["match a:", *indented(clause("case 0:") + clause("case d if d > 2:"))],
            ]
        )()


def indented(lines):
    return [f"    {line}" for line in lines]


class Pause:
    def __init__(self, value):
        self.value = value

    def __await__(self):
        return (yield self.value)


def risky(value):
    if value == 2:
        raise ValueError
    return value


def behaviour(text):
    """Everything that calls of `f` log, yield, return and raise, and what their closures see afterwards."""
    code, seen = compile(text, "program.py", "exec"), []
    for a, b in [(0, 0), (1, 2), (2, 1), (3, 3), (0, 2)]:
        ticks = iter([1, 1, 0, 1] * 3)
        names = {"log": lambda *values: seen.append(repr(values)), "later": [], "risky": risky, "Pause": Pause}
        names |= {"suppress": contextlib.suppress, "fuel": lambda ticks=ticks: next(ticks, 0)}
        exec(code, names)
        _record(seen, lambda a=a, b=b, names=names: _finish(names["f"](a, b), seen))
        for closure in names["later"]:
            _record(seen, closure)
        seen.append(repr(names["g"]))
    return seen


def _finish(result, seen):
    if not hasattr(result, "send"):
        return result
    answers = itertools.chain([None], itertools.cycle([1, 2, 3]))
    while True:
        try:
            seen.append(repr(result.send(next(answers))))
        except StopIteration as stop:
            return stop.value


def _record(seen, action):
    try:
        seen.append(repr(action()))
    except Exception as error:
        # Python raises either for an unset variable, depending on whether a closure is involved.
        seen.append("NameError" if isinstance(error, NameError) else type(error).__name__)
