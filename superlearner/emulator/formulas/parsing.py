"""From a formula's text to a tree of arithmetic on arrays of floats. Nothing else can be written, so none runs code."""

import ast
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import reduce
from typing import Any

import numpy as np

from superlearner.errors import InputError
from superlearner.wording import listed, quoted

MOST_LETTERS, MOST_DEPTH = 1000, 60
QUANTILE = "quantile"
_FLAGS = {"no": 0.0, "false": 0.0, "yes": 1.0, "true": 1.0}


def _truth(test: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: 1.0 * test(*values)


_SIGNS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.Mod: "%",
    ast.And: "and",
    ast.Or: "or",
}
_TESTS = {ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!="}
_OF_ONE = ("abs", "sqrt", "exp", "log", "log10", "sin", "cos", "floor", "ceil", "round")
FUNCTIONS = (*_OF_ONE, "min", "max", QUANTILE)
_LOGIC = {
    ">": np.greater,
    ">=": np.greater_equal,
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "%": np.mod,
    **{name: getattr(np, name) for name in _OF_ONE},
    "min": np.minimum,
    "max": np.maximum,
    "if": np.where,
    **{sign: _truth(test) for sign, test in _LOGIC.items()},
}


@dataclass(frozen=True)
class Term:
    """A number, a name, or an operation on further terms. A quantile has a name, and its level as its number."""

    operation: str = ""
    parts: tuple[Term, ...] = ()
    name: str = ""
    number: float = 0.0

    @property
    def is_a_test(self) -> bool:
        return self.operation in _LOGIC

    @property
    def is_a_number(self) -> bool:
        return not (self.operation or self.name)

    def walk(self) -> list[Term]:
        return [self, *(each for part in self.parts for each in part.walk())]

    def value(self, look_up: Callable[[Term], np.ndarray]) -> np.ndarray:
        if self.name:
            return look_up(self)
        if self.is_a_number:
            return np.array(self.number)
        with np.errstate(all="ignore"):
            return _OPERATIONS[self.operation](*(part.value(look_up) for part in self.parts))

    def degree(self, names: Sequence[str]) -> int:
        """0 if it does not use any of these names, 1 if it is straight in them, and otherwise more."""
        if self.name:
            return int(self.name in names and self.operation != QUANTILE)
        degrees = [part.degree(names) for part in self.parts] or [0]
        if self.operation in ("+", "-") or (self.operation == "/" and not degrees[1]):
            return max(degrees)
        return sum(degrees) if self.operation == "*" else 2 * max(degrees)


def parse(text: str, names: Sequence[str], labels: Mapping[str, Sequence[str]]) -> Term:
    """`names` may be written as they are, or between backticks. `labels` are those of the names that have any."""
    if not isinstance(text, str) or not text.strip():
        raise InputError("It is empty. Write one such as ren * res, or peak > 300.")
    if len(text) > MOST_LETTERS:
        raise InputError(f"It is longer than {MOST_LETTERS:,} characters. Split it into several formulas.")
    used: list[str] = []

    def stand_in(found: re.Match[str]) -> str:
        word = found["ticked"] or found[0]
        if found["quoted"] or (word in FUNCTIONS and text[found.end() :].lstrip().startswith("(")):
            return found[0]
        used.append(word)
        return f" _{len(used) - 1} "

    # A name that is a number, or a word of the language, needs its backticks.
    bare = [name for name in names if re.search(r"[^\W\d]", name) and name not in ("and", "or", "not", "if", "else")]
    known = "|".join(map(re.escape, sorted(bare, key=len, reverse=True))) or "(?!)"
    plain = re.sub(
        rf"`(?P<ticked>[^`]+)`|(?<![\w.])(?:{known})(?!\w)|(?P<quoted>\"[^\"]*\"|'[^']*')|\b_\d+", stand_in, text
    )
    for written, meant in {"^": "**", "×": "*", "−": "-", "≥": ">=", "≤": "<=", "\n": " "}.items():
        plain = plain.replace(written, meant)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(plain.strip(), mode="eval").body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        assigns = re.search(r"(?<![<>=!])=(?!=)", plain)
        advice = "Write == to compare two values." if assigns else "Check its brackets and signs."
        raise InputError(f"It cannot be read. {advice}") from None
    return _Reader(used, names, labels).term(tree, 0)


@dataclass(frozen=True)
class _Reader:
    used: list[str]
    names: Sequence[str]
    labels: Mapping[str, Sequence[str]]

    def term(self, node: ast.expr, depth: int) -> Term:
        if depth > MOST_DEPTH:
            raise InputError("It has too many steps. Split it into several formulas.")

        def of(operation: str, *nodes: ast.expr) -> Term:
            return Term(operation, tuple(self.term(each, depth + 1) for each in nodes))

        def folded(operation: str, parts: Sequence[Term]) -> Term:
            if len(parts) > MOST_DEPTH // 2:
                raise InputError("It has too many steps. Split it into several formulas.")
            return reduce(lambda left, right: Term(operation, (left, right)), parts)

        match node:
            case ast.Constant(int() | float() as number) if abs(number) < 1e300:
                return Term(number=float(number))
            case ast.Name("pi"):
                return Term(number=np.pi)
            case ast.Name():
                if (name := self._name(node)) in self.labels:
                    example = f"{name} == {self.labels[name][0]!r}"
                    raise InputError(f"{quoted(name)} holds labels. Compare it with one, as in {example}.")
                return Term(name=name)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                part, factor = self.term(operand, depth + 1), -1.0 if isinstance(sign, ast.USub) else 1.0
                return Term(number=factor * part.number) if part.is_a_number else Term("*", (Term(number=factor), part))
            case ast.UnaryOp(ast.Not(), operand):
                return of("not", operand)
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                return of(_SIGNS[type(sign)], left, right)
            case ast.BoolOp(sign, values):
                return folded(_SIGNS[type(sign)], of("", *values).parts)
            case ast.Compare(ast.Name() as name, [ast.Eq() | ast.NotEq() as sign], [ast.Constant(str() as label)]):
                return Term(_TESTS[type(sign)], self._label(self._name(name), label))
            case ast.Compare(left, signs, others) if all(type(sign) in _TESTS for sign in signs):
                pairs = zip(signs, [left, *others], others, strict=False)
                return folded("and", [of(_TESTS[type(sign)], one, other) for sign, one, other in pairs])
            case ast.IfExp(test, then, otherwise):
                return of("if", test, then, otherwise)
            case ast.Call(ast.Name("quantile"), [ast.Name() as name, ast.Constant(float() as p)], []) if 0 < p < 1:
                return Term(QUANTILE, name=self._name(name), number=p)
            case ast.Call(ast.Name("min" | "max" as function), [_, _, *_] as arguments, []):
                return folded(function, of("", *arguments).parts)
            case ast.Call(ast.Name(function), [argument], []) if function in _OF_ONE:
                return of(function, argument)
            case ast.Call():
                raise InputError(
                    f"The functions are {', '.join(_OF_ONE)} of one value, min and max of several, and "
                    "quantile(output, 0.9). To multiply, write *."
                )
        raise InputError("It may hold only names, numbers, + - * / ^, comparisons, and, or, not, and functions.")

    def _name(self, node: ast.Name) -> str:
        name = self.used[int(node.id[1:])] if re.fullmatch(r"_\d+", node.id) else node.id
        if name not in self.names:
            close = get_close_matches(name, self.names, 1)
            advice = f"Did you mean {quoted(close[0])}?" if close else f"Choose from {listed(self.names, 20)}."
            raise InputError(f"{quoted(name)} is no input or output. {advice}")
        return name

    def _label(self, name: str, label: str) -> tuple[Term, Term]:
        if name not in self.labels and label.casefold() in _FLAGS:  # a column of such words was read as 0 and 1
            return Term(name=name), Term(number=_FLAGS[label.casefold()])
        if label not in self.labels.get(name, ()):
            known = listed(self.labels.get(name, ()), 20) or "none"
            raise InputError(f"{quoted(name)} has no label {quoted(label)}. It has {known}.")
        return Term(name=name), Term(number=float(list(self.labels[name]).index(label)))
