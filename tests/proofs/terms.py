"""The words that specifications are written in: z3 terms for EVM values."""

from collections.abc import Sequence
from typing import Any

import z3

Term = Any
"""A z3 bit vector or condition, or a Python integer or Boolean that stands for one."""

SENDER = z3.BitVec("sender", 160)


def word(value: Term) -> Term:
    """A value as the 256 bits that the ABI gives it."""
    if isinstance(value, int):
        return z3.BitVecVal(int(value), 256)
    if z3.is_bool(value):
        return z3.If(value, word(1), word(0))
    return z3.ZeroExt(256 - value.size(), value)


def field(value: Term, at: int, bits: int) -> Term:
    return z3.Extract(at + bits - 1, at, value)


def fields(value: Term, count: int, bits: int) -> list[Term]:
    """The equal fields that a word starts with, lowest first."""
    return [field(value, index * bits, bits) for index in range(count)]


def joined(parts: Sequence[Term]) -> Term:
    """The word that starts with these fields, lowest first."""
    return word(z3.Concat(*reversed(parts)))


def too_wide(*arguments: tuple[Term, int]) -> Term:
    """Whether some argument does not fit the bits of its ABI type."""
    return z3.Or([z3.UGE(word(value), word(2**bits)) for value, bits in arguments])
