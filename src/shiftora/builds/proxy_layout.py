"""The storage of a proxy, which holds its logic's variables and its own."""

from dataclasses import replace
from functools import lru_cache

from shiftora.builds.layout import Layout
from shiftora.builds.storage_types import Member, Struct


@lru_cache(maxsize=256)
def behind_proxy(logic: Layout, proxy: Layout) -> Layout:
    """The logic's variables, and those of the proxy's that share no slot with them."""
    theirs = logic.variables.members
    taken = {each.name for each in theirs}
    own = [
        each._replace(name=".proxy" * (each.name in taken) + each.name)
        for each in proxy.variables.members
        if not any(_overlap(each, other) for other in theirs)
    ]
    return replace(
        logic,
        variables=Struct(logic.variables.slots, [*theirs, *own]),
        constants={**proxy.constants, **logic.constants},
        compared_with_sender={*proxy.compared_with_sender, *logic.compared_with_sender},
    )


def _overlap(one: Member, other: Member) -> bool:
    return one.slot < other.slot + other.type.slots and other.slot < one.slot + one.type.slots
