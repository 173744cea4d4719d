"""Whether each view still answers as its releases left it, but for what the records did since.

A view that answers otherwise is asked again on a fork of today's state: in the release's block,
and with the later records' writes taken back. So neither time nor a record counts as a change.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from shiftora.evidence.document import checksummed
from shiftora.evidence.effects import Slot, ether_changes
from shiftora.evidence.facts import Header, Json, quantity
from shiftora.evidence.release_log import ReleaseLog
from shiftora.rpc import calls
from shiftora.rpc.node import Node
from shiftora.rpc.relay import Relay
from shiftora.workflows.check.audit.recorded import Recorded, RecordedTransaction
from shiftora.workflows.check.audit.scope import Subject
from shiftora.workflows.check.audit.storage import StorageLedger
from shiftora.workflows.check.observation import engine_on
from shiftora.workflows.predict.simulators.scenario import VIEW_GAS, Override, SimulatedBlock
from shiftora.workflows.predict.views import View, read_views

Answers = dict[View, Any]


class Shown(NamedTuple):
    """What some views answered just after a transaction."""

    since: RecordedTransaction
    answers: Answers


class Drift(NamedTuple):
    subject: Subject
    before: Any
    """As the releases and the records left it. None if that is not known."""
    after: Any
    watched: bool

    def as_json(self) -> dict[str, Any]:
        where = {"contract": self.subject.contract, "view": self.subject.name}
        return where | {"before": self.before, "after": self.after, "watched": self.watched}


@dataclass
class ViewAudit:
    node: Node
    recorded: Recorded
    ledger: StorageLedger
    head: int
    now: Answers = field(default_factory=dict, init=False)

    def drifted(self, views: Sequence[View]) -> Answers:
        """For each view that has drifted, what it was left as; None if nothing shows that."""
        manifest = self.recorded.manifest
        read = read_views(self.node, views, self.head, manifest.contracts)
        self.now = {view: view.shown(it) for view, it in zip(views, read, strict=True)}
        shown = [each for log in manifest.releases for each in self._shown_by(log)]
        # A release that has a salt, or that stopped, keeps no views of the contracts that it made.
        logged = {log.preview_digest for log in manifest.releases if log.views}
        unshown = [v for v in views if manifest.contract(v.contract).preview_digest not in logged]
        found = self._drifted_by_storage(views if self.ledger.breaks else unshown)
        older = [view for view in unshown if view.address not in self.ledger.created]
        shown = [*self._shown_at_creation(older), *shown]
        for number, (since, answers) in enumerate(shown, 1):
            shown_again = {view for _, later in shown[number:] for view in later}
            found = self._drifted_since(since, answers, shown_again) | found
        known = {view for _, answers in shown for view in answers}
        unknown = (view for view in older if view not in known and self.now[view] is not None)
        return dict.fromkeys(unknown) | found

    def _shown_by(self, log: ReleaseLog) -> Iterator[Shown]:
        if log.views and (last := self.recorded.transactions.get(log.transactions[-1])):
            answers = {(each.contract, each.view): each.answer for each in log.views}
            named = ((view, (view.contract, view.name)) for view in self.now)
            yield Shown(last, {view: answers[name] for view, name in named if name in answers})

    def _drifted_by_storage(self, views: Sequence[View]) -> Answers:
        """Those that would answer otherwise if only the records had written to storage."""
        ledger = self.ledger
        if not (views and (ledger.breaks or ledger.created)):
            return {}
        slots = {place: write.after for place, write in ledger.last.items()}
        slots |= {write.place: write.before for write, _ in reversed(ledger.breaks)}
        header = self.node.ask(calls.header(self.head))
        left = self._ask_a_fork(views, header, slots, {}, ledger.created)
        suspects = [view for view in views if left[view] not in (None, self.now[view])]
        # A fork may answer otherwise than the node does, as on a chain with its own block number.
        unaltered = self._ask_a_fork(suspects, header, {}, {}) if suspects else {}
        return {view: left[view] for view in suspects if left[view] != unaltered[view]}

    def _shown_at_creation(self, views: Sequence[View]) -> list[Shown]:
        """For an old record, which kept no writes, while the node has the state of its block."""
        found = defaultdict[str, Answers](dict)
        for view in views:
            entry = self.recorded.manifest.contracts[view.contract]
            answer, hash_ = self._answer_at(view, entry.block), str(entry.transaction_hash)
            if answer is not None and hash_ in self.recorded.transactions:
                found[hash_][view] = answer
        return [Shown(self.recorded.transactions[hash_], it) for hash_, it in found.items()]

    def _drifted_since(
        self, since: RecordedTransaction, shown: Answers, shown_again: Collection[View]
    ) -> Answers:
        """Those of the answers that were `shown` which the later records do not explain."""
        suspects = [view for view, answer in shown.items() if answer != self.now[view]]
        if not suspects:
            return {}
        later = [each for each in self.recorded.in_order if each.position > since.position]
        effects = [each.effects for each in reversed(later) if each.effects]
        slots = {write.place: write.before for each in effects for write in each.storage or ()}
        gains = ether_changes(paid for each in effects for paid in each.payments or ())
        rewound, found = self._ask_a_fork(suspects, since.header, slots, gains), {}
        for view in (view for view in suspects if rewound[view] != shown[view]):
            left = shown[view]
            if any(each.effects is None for each in later):
                left = self._followed_through(
                    view, left, sorted({it.header.number for it in later})
                )
                if left == self.now[view] or (left is None and view in shown_again):
                    continue
            found[view] = shown[view] if left is None else left
        return found

    def _followed_through(self, view: View, answer: Any, blocks: Sequence[int]) -> Any:
        """Through the blocks of old records, which kept no writes. None if that state is gone."""
        for block in blocks:
            if (before := self._answer_at(view, block - 1)) != answer or answer is None:
                return None if before is None else answer
            answer = self._answer_at(view, block)
        return answer

    def _answer_at(self, view: View, block: int) -> Any:
        return view.shown(self.node.ask(calls.read(view.address, view.step.data, block).if_kept()))

    def _ask_a_fork(
        self,
        views: Sequence[View],
        header: Header,
        slots: Mapping[Slot, int],
        gains: Mapping[str, int],
        emptied: Collection[str] = (),
    ) -> Answers:
        """In the block of `header`, on today's state with these `slots` and without the `gains`."""
        chain_id = self.recorded.manifest.chain_id
        block = SimulatedBlock.as_mined(header)._replace(base_fee=0)
        relay, answers = _AlteredRelay(self.node, chain_id, self.head, slots, emptied), {}
        with engine_on(relay) as engine:
            for address, wei in gains.items():
                _, balance, _ = relay.account(address)
                engine.override(address, Override(balance=max(balance - wei, 0)))
            for view in views:
                message = calls.message(None, view.step, VIEW_GAS) | {"gasPrice": "0x0"}
                trace = engine.run(message, block)
                answers[view] = None if trace.error else view.shown(trace.output)
        return answers


class _AlteredRelay(Relay):
    """It serves other values for some `slots`, and zero for the rest of the `emptied` contracts."""

    def __init__(
        self,
        node: Node,
        chain_id: int,
        block: int,
        slots: Mapping[Slot, int],
        emptied: Collection[str],
    ) -> None:
        super().__init__(node, chain_id, block)
        self._altered, self._emptied = slots, emptied

    def storage(self, address: str, slot: int) -> int:
        value = self._other_value(address, slot)
        return super().storage(address, slot) if value is None else value

    def answer(self, method: str, params: list[Any]) -> Json:
        of_storage = method == "eth_getStorageAt"
        value = self._other_value(params[0], quantity(params[1])) if of_storage else None
        return super().answer(method, params) if value is None else {"result": f"0x{value:064x}"}

    def _other_value(self, address: str, slot: int) -> int | None:
        place = Slot(checksummed(address), slot)
        return self._altered.get(place, 0 if place.address in self._emptied else None)
