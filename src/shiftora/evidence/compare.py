"""Holding what was observed to what was expected.

This one comparison serves the recheck before signing, the judge after mining, and
`assert_receipt`. A new kind of effect gets a field in `Effects` and a function here.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import zip_longest
from operator import and_
from typing import Any, NamedTuple

from shiftora.builds.values import value_text
from shiftora.evidence.cost import ether
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import (
    BlockTime,
    Effects,
    Moving,
    Slot,
    StorageWrite,
    ether_changes,
    moved,
    words_of,
)
from shiftora.evidence.facts import Log


class Difference(NamedTuple):
    kind: str
    """The field of `Effects` that differs."""
    text: str
    """A whole clause, which names the very field where an ABI can."""


def compare(
    expected: Effects, observed: Effects, when: BlockTime, directory: Directory
) -> Iterator[Difference]:
    """`when` is the block in which they were observed."""
    for kind, texts in (
        ("implementations", _implementations(expected, observed, directory)),
        ("events", _events(expected, observed, when, directory)),
        ("creates", _creations(expected, observed, when, directory)),
        ("payments", _ether(expected, observed, directory)),
        ("storage", _storage(expected, observed, when, directory)),
        ("returned", _returned(expected, observed, when)),
    ):
        yield from (Difference(kind, text) for text in texts)


def _implementations(expected: Effects, observed: Effects, directory: Directory) -> Iterator[str]:
    for proxy, predicted in expected.implementations.items() if observed.traced else ():
        actual = observed.implementations.get(proxy, [])
        if not set(predicted) <= set(actual):
            ours, theirs = (", ".join(map(directory.name, each)) for each in (predicted, actual))
            name = directory.name(proxy)
            yield f"{name} has another implementation: {ours} predicted, {theirs or 'none'} actual"


def _events(
    expected: Effects, observed: Effects, when: BlockTime, directory: Directory
) -> Iterator[str]:
    if expected.events is None or observed.events is None:
        return
    for number, (ours, theirs) in enumerate(zip_longest(expected.events, observed.events), 1):
        wanted = ours.in_block(when, theirs) if ours else None
        actual = theirs.log if theirs else None
        if wanted != actual:
            detail = _log_difference(wanted, actual, directory)
            yield f"event {number} is not the predicted one: {detail}"


def _log_difference(predicted: Log | None, actual: Log | None, directory: Directory) -> str:
    if predicted is None or actual is None:
        shown = [str(directory.event(log)) if log else "nothing" for log in (predicted, actual)]
        return "{} predicted, {} actual".format(*shown)
    ours, theirs = directory.event(predicted), directory.event(actual)
    if (predicted.address, ours.name) != (actual.address, theirs.name):
        return f"{ours} predicted, {theirs} actual"
    prefix = f"{ours.name}." if ours.name else ""
    fields = [prefix + each for each in differing_fields(ours.fields, theirs.fields)]
    return "; ".join(fields) or "its raw topics or data differ"


def differing_fields(predicted: Mapping[str, Any], actual: Mapping[str, Any]) -> Iterator[str]:
    for name, value in predicted.items():
        if name in actual and actual[name] != value:
            yield f"{name}: {value_text(value)} predicted, {value_text(actual[name])} actual"


def _creations(
    expected: Effects, observed: Effects, when: BlockTime, directory: Directory
) -> Iterator[str]:
    if not observed.traced:
        return
    made = {new.address: new for new in observed.creates}
    for new in expected.creates:
        name, actual = directory.name(new.address), made.pop(new.address, None)
        if actual is None:
            yield f"{name} is not created"
        elif new.init_code_hash not in (None, actual.init_code_hash) or not _equal_once_moved(
            new.last_arguments, new.arguments_moving, actual.last_arguments, when
        ):
            yield f"{name} is created by other init code, or with other arguments"
        elif (new.code_hash, new.unknown_bytes) != (actual.code_hash, actual.unknown_bytes):
            yield f"the constructor of {name} sets other immutables"
    if expected.traced:
        yield from (f"a contract is created at {at}, which was not predicted" for at in made)


def _ether(expected: Effects, observed: Effects, directory: Directory) -> Iterator[str]:
    if expected.payments is None or observed.payments is None:
        return
    loose = {(each.payer, each.payee) for each in expected.payments if each.approximate}
    ours, theirs = (
        ether_changes(each for each in payments if (each.payer, each.payee) not in loose)
        for payments in (expected.payments, observed.payments)
    )
    # Whoever gains more than was predicted comes first.
    for account in sorted(ours | theirs, key=lambda it: ours.get(it, 0) - theirs.get(it, 0)):
        predicted, actual = ours.get(account, 0), theirs.get(account, 0)
        if predicted != actual:
            amounts = f"{_gain(predicted)} predicted, {_gain(actual)} actual"
            yield f"the ether of {directory.name(account)} is not as predicted: {amounts}"


def _gain(wei: int) -> str:
    return f"{'-+'[wei > 0]}{ether(abs(wei))}" if wei else "no change"


class Pair(NamedTuple):
    """The predicted writes to one slot, in order, and what was observed of it."""

    predicted: Sequence[StorageWrite]
    actual: StorageWrite | None

    def matches(self, when: BlockTime) -> bool:
        return self.ends_as_predicted(when) or self._moved_as_predicted

    def ends_as_predicted(self, when: BlockTime) -> bool:
        last, actual = self.predicted[-1], self.actual
        compared = reduce(and_, (each.compared_bits for each in self.predicted))
        return actual is not None and not (actual.after ^ last.after_in(when)) & compared

    @property
    def _moved_as_predicted(self) -> bool:
        if self.actual is None or not all(each.by_amount for each in self.predicted):
            return False
        amount = sum(each.after - each.before for each in self.predicted)
        return (self.actual.after - self.actual.before - amount) % 2**256 == 0


def pair_writes(expected: Effects, observed: Effects, when: BlockTime) -> list[Pair]:
    """A write that nobody predicted comes last, with no prediction."""
    by_slot: dict[Slot, list[StorageWrite]] = defaultdict(list)
    for write in expected.storage or ():
        by_slot[write.place].append(write)
    actual = {write.place: write for write in observed.storage or ()}
    others = {at: it for at, it in actual.items() if at not in by_slot and it.before != it.after}
    keys, pairs = observed.possible_keys(when), []
    for place, writes in by_slot.items():
        found = actual.get(place)
        if writes[-1].key_moves and (found is None or found.before == found.after):
            own = {
                at.number: (it.before, it.after)
                for at, it in others.items()
                if at.address == place.address
            }
            if (number := writes[-1].find_among(own, keys)) is not None:
                found = others.pop(Slot(place.address, number))
        pairs.append(Pair(writes, found))
    return pairs + [Pair([], write) for write in others.values()]


def _storage(
    expected: Effects, observed: Effects, when: BlockTime, directory: Directory
) -> Iterator[str]:
    if expected.storage is None or observed.storage is None:
        return
    for pair in pair_writes(expected, observed, when):
        predicted, actual = pair
        if actual and not predicted:
            variables = directory.variables(actual.address)
            known = (each.key for write in expected.storage for each in write.path)
            (actual,) = variables.with_paths([actual], [*known, *observed.possible_keys(when)])
            change = variables.change(actual)
            yield f"{variables.name(actual)} is written, {change}, which was not predicted"
        elif not pair.matches(when):
            ours, did = predicted[-1], "no write"
            variables = directory.variables(ours.address)
            if actual:
                did = variables.change(ours.going(actual.before, actual.after))
            wanted = variables.change(ours.going(ours.before, ours.after_in(when)))
            yield f"{variables.name(ours)} is not as predicted: {wanted} predicted, {did} actual"


def began_elsewhere(expected: Effects, observed: Effects, when: BlockTime) -> list[StorageWrite]:
    """The predicted writes that match only by the amount that they moved."""
    pairs = pair_writes(expected, observed, when)
    return [it.predicted[-1] for it in pairs if it.predicted and not it.ends_as_predicted(when)]


def _returned(expected: Effects, observed: Effects, when: BlockTime) -> Iterator[str]:
    ours, theirs = expected.returned, observed.returned
    if ours is None or theirs is None:
        return
    if not _equal_once_moved(ours, expected.returned_moving, theirs, when):
        yield "it returns another value"


def _equal_once_moved(
    predicted: bytes, moving: Sequence[Moving], actual: bytes, when: BlockTime
) -> bool:
    return moved(words_of(predicted), moving, when, words_of(actual)) == words_of(actual)
