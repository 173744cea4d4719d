"""What happened to a manifest's contracts outside the transactions that have records."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from shiftora.errors import BadInput
from shiftora.evidence.facts import Log
from shiftora.rpc import calls
from shiftora.rpc.logs import FAR, Scanner
from shiftora.rpc.node import Node
from shiftora.workflows.predict.views import View, read_views, views_of
from shiftora.workflows.store.contracts import Contracts

_ADDRESSES_A_QUERY = 100


class Unrecorded(NamedTuple):
    contract: str
    event: str | None
    fields: dict[str, Any]
    block: int
    transaction_hash: str
    watched: bool


class Drift(NamedTuple):
    contract: str
    view: str
    before: Any
    """As the release, or a recorded transaction after it, left it. None if that is not known."""
    after: Any
    watched: bool


def require_watchable(contracts: Contracts, watch: Collection[str]) -> None:
    """A mistyped name would watch nothing, and pass for ever."""
    known = {(view.contract, view.name) for view in views_of(contracts.directory, contracts.names)}
    for address, name in contracts.names.items():
        build = contracts.build_at(address)
        known |= {(name, event.name) for event in (build.interface.events if build else ())}
    for name in watch:
        if not any(_is_watched(*each, [name]) for each in known):
            raise BadInput(
                f"--watch names {name}, but no contract of the manifest has such an event, or such "
                "a view with no arguments; it takes NAME or CONTRACT.NAME"
            )


def _is_watched(contract: str, name: str | None, watch: Collection[str]) -> bool:
    return name in watch or f"{contract}.{name}" in watch


def unrecorded(
    node: Node, contracts: Contracts, recorded: Collection[str], head: int, watch: Collection[str]
) -> list[Unrecorded]:
    found = []
    for mined in sorted(set(_all_logs(node, contracts, head))):
        if mined.transaction_hash not in recorded:
            name = contracts.names[mined.address]
            event = contracts.directory.event(Log(mined.address, mined.topics, mined.data))
            where, watched = (
                (mined.block, mined.transaction_hash),
                _is_watched(name, event.name, watch),
            )
            found.append(Unrecorded(name, event.name, event.fields, *where, watched))
    return found


def _all_logs(node: Node, contracts: Contracts, head: int) -> Iterator[calls.MinedLog]:
    listed = list(contracts.manifest.contracts.values()) if contracts.manifest else []
    scanner = Scanner(node, None, FAR)
    for first in range(0, len(listed), _ADDRESSES_A_QUERY):
        some = listed[first : first + _ADDRESSES_A_QUERY]
        for _, logs in scanner.back(
            [at.address for at in some], min(at.block for at in some), head
        ):
            yield from logs


def drift(
    node: Node,
    contracts: Contracts,
    recorded: Mapping[str, int],
    events: Sequence[Unrecorded],
    head: int,
    watch: Collection[str],
) -> list[Drift]:
    """`recorded` has the block of each transaction that has a record."""
    manifest = contracts.manifest
    assert manifest is not None
    released = {
        (each.contract, each.view): (each.answer, recorded.get(log.transactions[-1], head))
        for log in manifest.releases
        for each in log.views
    }
    views, found = views_of(contracts.directory, contracts.names), []
    for view, returned in zip(
        views, read_views(node, views, head, manifest.contracts), strict=True
    ):
        now, watched = view.shown(returned), _is_watched(view.contract, view.name, watch)
        created = manifest.contracts[view.contract].block
        answer, since = released.get((view.contract, view.name)) or (
            _at(node, view, created),
            created,
        )
        if answer != now:
            in_doubt = {event.block for event in events if event.contract == view.contract}
            blocks = sorted({block for block in recorded.values() if block > since} - in_doubt)
            answer = _after_recorded(node, view, answer, blocks)
        if answer != now and (answer is not None or watched):
            found.append(Drift(view.contract, view.name, answer, now, watched))
    return found


def _after_recorded(node: Node, view: View, answer: Any, blocks: Sequence[int]) -> Any:
    """Follow a view through the blocks of recorded transactions, while nothing else changes it."""
    for block in blocks:
        if answer is None or _at(node, view, block - 1) != answer:
            break
        answer = _at(node, view, block)
    return answer


def _at(node: Node, view: View, block: int) -> Any:
    return view.shown(node.ask(calls.read(view.address, view.step.data, block).if_kept()))
