"""The inputs of one function: the shape of each parameter, and how the parameters relate."""

import ast
from collections.abc import Callable, Mapping, Sequence
from itertools import islice, permutations
from random import Random
from typing import Any

from assertdebug.inputs import clues
from assertdebug.inputs.conditions import conditions_of
from assertdebug.inputs.learning import learn
from assertdebug.inputs.literals import Opaque, is_plain, read, spell
from assertdebug.inputs.shapes import Among, Collection, Dice, Shape
from assertdebug.inputs.shrinking import input_size
from assertdebug.inputs.spelling import receiver
from assertdebug.inputs.steering import steered
from assertdebug.inputs.type_hints import Hints
from assertdebug.source.syntax import parameters, parse
from assertdebug.source.targets import function_node, outermost
from assertdebug.values.cases import Input, Seed
from assertdebug.values.code import Target

_SIZED = (str, list, tuple)
_LONGEST_SEED = 2000
# Each relation between two arguments, with the number of different examples that must all show it.
_RELATIONS: tuple[tuple[Callable[[Any, Any], bool], int], ...] = (
    (lambda a, b: isinstance(a, _SIZED) and type(a) is type(b) and len(a) == len(b), 2),
    (lambda a, b: type(a) is int and isinstance(b, _SIZED) and a == len(b), 2),
    (lambda a, b: type(a) is int and isinstance(b, _SIZED) and a <= len(b), 2),
    (lambda a, b: type(a) is int and isinstance(b, _SIZED) and a < len(b), 3),
    (lambda a, b: isinstance(a, str | int) and isinstance(b, dict) and a in b, 1),
    (lambda a, b: type(a) in (int, float) and type(b) in (int, float) and a <= b, 4),
)


class Domain:
    """`declared` names the parameters whose hints give their whole type; `guessed`, those with no evidence."""

    def __init__(self, target: Target, seeds: Sequence[Seed]) -> None:
        self._target, self._function, self._seeds = target, function_node(target), seeds
        self._receiver = receiver(target)
        self._names = [parameter.arg for parameter in parameters(self._function)]
        self._defaults = clues.defaults(self._function)
        self._constants = clues.constants(self._function)
        passed_by_callers = [name for name in self._names if name != self._receiver]
        owner = target.qualname.rpartition(".")[0].rpartition(".")[2] if outermost(target) == target else ""
        written = clues.written_calls(parse(target.source), self._function, owner, passed_by_callers)
        self._written = [] if self._function.args.vararg else written
        examples = [_values(seed.input.arguments) for seed in seeds] + self._written
        self._examples = list({spell(example): example for example in examples}.values())
        self.declared: set[str] = set()
        self.guessed: set[str] = set()
        shapes = {parameter.arg: self._shape(parameter) for parameter in parameters(self._function)}
        self._shapes = {name: shape for name, shape in shapes.items() if shape}
        self._shared = [
            (relation, a, b, len(pairs) >= needed)
            for a, b in permutations(self._shapes, 2)
            if (pairs := [(example[a], example[b]) for example in self._examples if a in example and b in example])
            for relation, needed in _RELATIONS
            if all(relation(*pair) for pair in pairs)
        ]
        self._relations = [(relation, a, b) for relation, a, b, is_sure in self._shared if is_sure]

    @property
    def unknown(self) -> list[str]:
        """What a call needs and no value can be made for."""
        if self._seeds:
            return []
        enclosing = outermost(self._target)
        return self._lacking(self._shapes) + [f"the variables of {enclosing.name}"] * (enclosing != self._target)

    @property
    def written(self) -> list[Input]:
        """The whole calls that the docstring and the file spell out."""
        return [self._input(call, None) for call in self._written if not self._lacking(call) and not self.unknown]

    def generate(self, count: int, random_seed: int = 0, wide: bool = False, largest: int = 8) -> list[Input]:
        """Up to `count` different inputs that resemble the examples, smallest first. None repeats a seed.

        `wide` goes to the edges of the types (empty, zero, negative), whatever the examples were. Up to half of its
        inputs are made from the function's own conditions, so as to take every branch.
        """
        if self.unknown or not self._shapes:
            return [] if self._seeds or self.unknown else [Input({})]
        random = Random(random_seed)
        seen = {spell(_values(seed.input.arguments)) for seed in self._seeds}
        inputs = self._steered(count // 2, Random(random_seed), seen) if wide else []
        made = len(inputs)
        for attempt in range(count * 6):
            if len(inputs) == count:
                break
            size = 1 + min(largest - 1, max(len(inputs) - made, attempt // 4) * largest * 3 // (2 * (count - made)))
            dice = Dice(random, size, wide, self._constants)
            seed = random.randrange(len(self._seeds)) if self._seeds else None
            values = self._draw(dice, seed)
            if self._fits(values, wide) and (text := spell(values)) not in seen:
                seen.add(text)
                inputs.append(self._input(values, seed))
        return sorted(inputs, key=input_size)

    def _steered(self, count: int, random: Random, seen: set[str]) -> list[Input]:
        def draw() -> dict[str, Any]:
            return self._draw(Dice(random, 4, random.random() < 0.3, self._constants), None)

        inputs: list[Input] = []
        for values in islice(steered(conditions_of(self._target), draw, random), count * 6):
            if len(inputs) == count:
                break
            if self._fits(values, wide=True) and (text := spell(values)) not in seen:
                seen.add(text)
                inputs.append(self._input(values, random.randrange(len(self._seeds)) if self._seeds else None))
        return inputs

    def defaulted(self, given: Input) -> list[Input]:
        """The same call without each of its optional arguments, and without them all."""
        optional = [name for name in given.arguments if name in self._defaults]
        return [
            Input({name: text for name, text in given.arguments.items() if name not in omitted}, given.seed)
            for omitted in [[name] for name in optional] + [optional] * (len(optional) > 1)
        ]

    def fits(self, given: Input, wide: bool = False) -> bool:
        return self._fits(_values(given.arguments), wide)

    def keeps_relations(self, given: Input) -> bool:
        """Whether its arguments relate as those of every example do, however few the examples are."""
        values = _values(given.arguments)
        return all(relation(values[a], values[b]) for relation, a, b, _ in self._shared if {a, b} <= values.keys())

    def _fits(self, values: Mapping[str, Any], wide: bool) -> bool:
        return all(shape.fits(values[name], wide) for name, shape in self._shapes.items() if name in values) and (
            wide or all(relation(values[a], values[b]) for relation, a, b in self._relations if {a, b} <= values.keys())
        )

    def _draw(self, dice: Dice, seed: int | None) -> dict[str, Any]:
        """Fresh values; or, some of the time, an example with one argument changed."""
        kept: dict[str, Any] = {}
        if len(self._shapes) > 1 and self._examples and dice.chance(0.25):
            kept = dict(
                dice.random.choice(self._examples) if seed is None else _values(self._seeds[seed].input.arguments)
            )
            kept.pop(dice.random.choice(list(self._shapes)), None)
        for _ in range(6 if self._relations and dice.chance(0.7) else 1):
            values = {name: kept[name] if name in kept else dice.atom(shape) for name, shape in self._shapes.items()}
            if self._fits(values, wide=False):
                break
        return values

    def _input(self, values: Mapping[str, Any], seed: int | None) -> Input:
        arguments = {name: spell(values[name]) for name in self._names if name in values}
        # A closure takes its variables from the seed.
        needs_the_seed = len(arguments) < len(self._names) or outermost(self._target) != self._target
        return Input(arguments, seed if needs_the_seed else None)

    def _lacking(self, known: Mapping[str, Any]) -> list[str]:
        starred = [parameter.arg for parameter in (self._function.args.vararg, self._function.args.kwarg) if parameter]
        return [name for name in self._names if name not in (*known, *self._defaults, *starred)]

    def _shape(self, parameter: ast.arg) -> Shape | None:
        name, hints = parameter.arg, Hints(parse(self._target.source))
        samples = [example[name] for example in self._examples if name in example]
        if name == self._receiver:
            return None if self._seeds else self._receiver_shape(hints)
        if parameter is self._function.args.kwarg:
            return Among(tuple(samples)) if samples else None
        hinted = hints.shape(parameter.annotation)
        if hinted and parameter is self._function.args.vararg:
            hinted = Collection(tuple, hinted)
        if hinted and not hints.guessed:
            self.declared.add(name)
        if self._seeds and not samples and not (hinted and is_plain(hinted.draw(Dice(Random(0), 3, False)))):
            return None  # The seeds' own objects are better than any that could be built.
        default = self._defaults.get(name, Opaque(""))
        if is_plain(default) and (samples or not hinted):
            samples.append(default)
        shape = learn(samples, hinted)
        if shape or parameter.annotation or name in self._defaults or parameter is self._function.args.vararg:
            return shape
        self.guessed.add(name)
        return clues.guess_from_use(self._function, name)

    def _receiver_shape(self, hints: Hints) -> Shape | None:
        owner = self._target.qualname.rpartition(".")[0]
        if any(ast.unparse(decorator) == "classmethod" for decorator in self._function.decorator_list):
            return Among((Opaque(owner),))
        return hints.shape(ast.Name(owner))


def _values(arguments: Mapping[str, str]) -> dict[str, Any]:
    return {name: read(text) for name, text in arguments.items() if len(text) <= _LONGEST_SEED}
