"""What a Vyper file declares, read from its text, as the compiler may not be installed."""

import ast
import operator
import posixpath
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

from shiftora.builds.storage_types import UnreadableType

_COMMENT_OR_STRING = re.compile(
    r"""#.*|\"{3}[\s\S]*?\"{3}|'{3}[\s\S]*?'{3}|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
)
_BRACKET_OR_BREAK = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[][(){}]|\\?\n""")
_BLOCK = re.compile(r"^(struct|flag|enum|interface) +(\w+) *:(.*(?:\n(?:[ \t].*)?$)*)", re.M)
_VARIABLE = re.compile(r"^(\w+) *:([^=\n]+)(?:=(.+))?", re.M)
_IMPORT = re.compile(r"^(?:from +(\.*)([\w.]*) +)?import\b(.+)", re.M)
_IMPORTED = re.compile(r"([\w.]+)(?: +as +(\w+))?")

_OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: lambda base, exponent: int(base ** min(exponent, 257)),
    ast.LShift: lambda number, bits: number << min(bits, 257),
}


class Declaration(NamedTuple):
    keyword: str
    lines: list[str]


def expression(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        raise UnreadableType("it is not an expression") from None


class VyperFile:
    def __init__(self, path: str, sources: Mapping[str, str]) -> None:
        """A file that is not among the sources declares nothing."""
        self._path, self._sources = path, sources
        self._text = _statements(sources.get(path, ""))
        self._imported: dict[str, VyperFile] = {}
        self._numbers: dict[str, int] = {}

    @cached_property
    def blocks(self) -> dict[str, Declaration]:
        """Its structs, flags and interfaces."""
        return {
            name: Declaration(keyword, [line.strip() for line in body.splitlines() if line.strip()])
            for keyword, name, body in _BLOCK.findall(self._text)
        }

    @cached_property
    def variables(self) -> dict[str, tuple[str, str]]:
        """The type of each, and a constant's value."""
        return {name: (type_, value) for name, type_, value in _VARIABLE.findall(self._text)}

    @cached_property
    def imports(self) -> dict[str, tuple[str, str]]:
        """By alias: the dots of a relative import, and the path that follows them."""
        return {
            alias or name: (dots, f"{package}/{name}".replace(".", "/").lstrip("/"))
            for dots, package, names in _IMPORT.findall(self._text)
            for name, alias in _IMPORTED.findall(names)
        }

    def imported(self, alias: str) -> "VyperFile":
        if alias not in self._imported:
            self._imported[alias] = VyperFile(self._path_of(alias), self._sources)
        return self._imported[alias]

    def _path_of(self, alias: str) -> str:
        dots, module = self.imports.get(alias, ("", ""))
        beside = posixpath.normpath(posixpath.join(self._path, *[".."] * len(dots), module))
        stems = {path: posixpath.splitext(posixpath.normpath(path))[0] for path in self._sources}
        found = [
            path
            for path, stem in stems.items()
            if (stem == beside if dots else f"/{stem}".endswith(f"/{module}"))
        ]
        return found[0] if len(found) == 1 else ""

    def owner_of(self, dotted: str) -> tuple["VyperFile", str]:
        """The file that declares `name` or `module.name`, and the name there."""
        alias, dot, rest = dotted.partition(".")
        return self.imported(alias).owner_of(rest) if dot else (self, dotted)

    def number(self, node: ast.expr) -> int:
        """The value of a length."""
        match node:
            case ast.Constant(int(value)):
                return value
            case ast.Name() | ast.Attribute():
                file, name = self.owner_of(ast.unparse(node))
                if name not in file._numbers:
                    text = file.variables.get(name, ("", ""))[1]
                    file._numbers[name] = file.number(expression(text))
                return file._numbers[name]
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                result = _OPERATORS[type(sign)](self.number(left), self.number(right))
                if 0 <= result <= 2**256:
                    return result
            case ast.Call(ast.Name("max" | "min" as which), [first, second]):
                return (max if which == "max" else min)(self.number(first), self.number(second))
            case ast.Call(ast.Name("max_value"), [ast.Name(type_)]):
                if integer := re.fullmatch(r"(u?)int(\d{1,3})", type_):
                    return (1 << int(integer[2]) - (not integer[1])) - 1
        raise UnreadableType("a length cannot be worked out")


def _statements(source: str) -> str:
    """With no comments or docstrings, and with each statement on one line."""
    depth = 0

    def joined(found: re.Match[str]) -> str:
        nonlocal depth
        depth += (found[0] in "([{") - (found[0] in ")]}")
        return " " if found[0] == "\\\n" or (found[0] == "\n" and depth > 0) else found[0]

    source = source.replace("\r\n", "\n").removeprefix("\ufeff")
    return _BRACKET_OR_BREAK.sub(joined, _COMMENT_OR_STRING.sub(lambda it: it[1] or "", source))
