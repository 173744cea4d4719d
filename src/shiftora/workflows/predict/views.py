"""The views with no arguments of some contracts: reading them, and telling which ones change."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from shiftora.builds.abi import AbiFunction
from shiftora.evidence.directory import Directory
from shiftora.evidence.plan import Step
from shiftora.evidence.preview_parts import Change
from shiftora.rpc import calls
from shiftora.rpc.node import Node

Answers = Sequence[bytes | None]
"""What each view returned; None if it gave no answer."""


class View(NamedTuple):
    contract: str
    address: str
    function: AbiFunction

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def step(self) -> Step:
        return Step(self.address, 0, self.function.calldata([]))

    def shown(self, returned: bytes | None) -> Any:
        """Its one value, or a list of several, as JSON can hold them."""
        fits = self.function.results(returned or b"") is not None
        return self.function.shown_result(returned) if returned and fits else None


def views_of(directory: Directory, addresses: Iterable[str]) -> list[View]:
    """At a proxy: its own, and those of its logic that have other names."""
    views: dict[tuple[str, str], View] = {}
    for address in addresses:
        for function in (each for abi in directory.abis(address) for each in abi.functions):
            if not (function.writes or function.types) and function.entry["outputs"]:
                view = View(directory.name(address), address, function)
                views.setdefault((address, function.name), view)
    return list(views.values())


def read_views(node: Node, views: Sequence[View], block: int, existing: Collection[str]) -> Answers:
    """Only the contracts that are named as `existing` are asked."""
    asked = [view for view in views if view.contract in existing]
    answers = node.in_batches(
        [calls.read(view.address, view.step.data, block).optional() for view in asked]
    )
    by_view = dict(zip(asked, answers, strict=True))
    return [by_view.get(view) for view in views]


def changes_of(
    views: Sequence[View], before: Answers, after: Sequence[Answers], vary: Collection[str] = ()
) -> list[Change]:
    """`after` has the answers of runs in different blocks. A view that they differ on is listed."""
    changes = []
    for view, old, new, *others in zip(views, before, *after, strict=True):
        approximate = any(each != new for each in others) or f"{view.contract}.{view.name}" in vary
        if approximate or view.shown(old) != view.shown(new):
            where = {"contract": view.contract, "view": view.name, "approximate": approximate}
            changes.append(Change(**where, before=view.shown(old), after=view.shown(new)))
    return changes
