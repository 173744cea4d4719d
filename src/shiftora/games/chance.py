"""Seeded choices that are the same on every Python version."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Chance:
    """Python promises a stable sequence for `random()` alone, not for `shuffle` or `choice`."""

    def __init__(self, seed: str) -> None:
        self._random = Random(seed).random

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())

    def choice(self, items: Sequence[T]) -> T:
        return items[int(self._random() * len(items))]
