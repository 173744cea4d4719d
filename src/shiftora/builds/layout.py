"""Where a contract keeps its variables, and what its source calls their keys."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from shiftora.builds.build import Build
from shiftora.builds.storage_types import Struct, Table

_DAMAGED = ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError
"""What reading JSON of another shape may raise."""


@dataclass(frozen=True, eq=False)
class Layout:
    variables: Struct
    constants: Mapping[bytes, str]
    """The names of `bytes32` constants, such as roles, by value."""
    compared_with_sender: Collection[str]
    """The names that the source compares with `msg.sender`."""
    fixed_callers: Collection[str]
    """Those of them that are immutables or constants, and so are in no slot."""
    words: Sequence[bytes]
    """The numbers and addresses that the source spells out. This and `texts` may be keys."""
    texts: Sequence[bytes]

    @property
    def tables(self) -> Sequence[Table]:
        return self.variables.tables


@lru_cache(maxsize=256)
def layout_of(build: Build) -> Layout | None:
    """None if the build has none, or a damaged one."""
    if build.layout is None:
        return None
    from shiftora.builds.layout_reader import read_layout  # a game's move needs no layout

    try:
        return read_layout(build.layout, build)
    except _DAMAGED:
        return None
