"""`assert_receipt`: holding a receipt to the logs that were expected of it."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from shiftora.builds.values import Unquoted
from shiftora.errors import BadInput
from shiftora.evidence.chain_logs import chains_own
from shiftora.evidence.compare import compare, differing_fields
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import BlockTime, Effects
from shiftora.evidence.events import Event, read_event
from shiftora.evidence.facts import Log
from shiftora.evidence.judge.receipt import REVERTED
from shiftora.library.contracts import address_of
from shiftora.library.logs import ExpectedLog, ExpectedMove
from shiftora.library.mined import status_and_logs
from shiftora.text import plain, plural

Item = ExpectedMove | ExpectedLog

_SHOWN_ANY = Unquoted("ANY")


def assert_receipt(receipt: Any, expected: Item | Sequence[Item], *, only: Any = None) -> None:
    """Raise `AssertionError` unless the receipt succeeded with exactly these logs, in order.

    With `only`, a contract or a list of them, the logs of other emitters do not count. Without
    it, where all come from `predict`, only the logs of those games about those accounts count.
    """
    __tracebackhide__ = True
    succeeded, logs = status_and_logs(receipt)
    items: list[Any] = list(expected) if isinstance(expected, list | tuple) else [expected]
    if not all(isinstance(each, Item) for each in items):
        raise BadInput("what is expected comes from `predict` or `expect`, alone or in a list")
    logs, scope = _in_scope(logs, items, only)
    pairs = [(item and _wanted(item, log), log) for item, log in zip_longest(items, logs)]
    abis = {address_of(item.contract): item.abi for item in items}

    def read(log: Log) -> Event:
        # The emitter's own ABI comes first, as two contracts' events may look alike.
        known = [abis[log.address]] if log.address in abis else abis.values()
        return read_event(
            log, next(filter(None, (abi.event_for(log.raw) for abi in known)), None), None
        )

    # A test gives every word itself, so none follows the block.
    predicted, when = Effects.logging(wanted for wanted, _ in pairs if wanted), BlockTime(0, 0)
    differences = compare(predicted, Effects.logging(logs), when, Directory(abi_at=abis.get))
    if not succeeded:
        verdict = f"reverted: {REVERTED.reason}"
    elif not (difference := next(differences, None)):
        return
    elif len(logs) != len(items):
        count = plural(len(logs), "event") if logs else "no event"
        verdict = f"diverged: the receipt holds {count}{scope}, not {len(items)}"
    else:
        verdict = f"diverged: {difference.text}"
    lines = [verdict]
    for item, (wanted, actual) in zip_longest(items, pairs):
        ours, theirs = (log and read(log)._replace(emitter=log.address) for log in (wanted, actual))
        lines += _comparison(ours and _with_open_fields(ours, item), theirs, wanted == actual)
    raise AssertionError("\n".join(map(plain, lines)))


def _in_scope(logs: list[Log], items: Sequence[Item], only: Any) -> tuple[list[Log], str]:
    emitters = {address_of(item.contract) for item in items}
    if only is not None:
        named = set(map(address_of, only if isinstance(only, list | tuple) else [only]))
        if not named or emitters - named:
            raise BadInput("`only` has to name a contract, and each one whose log is expected")
        return [log for log in logs if log.address in named], f" from {', '.join(sorted(named))}"
    if items and all(isinstance(each, ExpectedMove) for each in items):
        subjects = {(address_of(item.contract), item.topics[1:2]) for item in items}
        own = [log for log in logs if (log.address, log.topics[1:2]) in subjects]
        return own, " for this account"
    return [log for log in logs if log.address in emitters or not chains_own(log, None)], ""


def _wanted(item: Item, actual: Log | None) -> Log:
    filled = item.filled_from(actual.raw) if actual and isinstance(item, ExpectedLog) else item
    return Log(address_of(item.contract), filled.topics, filled.data)


def _with_open_fields(event: Event, item: Item) -> Event:
    names = item.open_fields if isinstance(item, ExpectedLog) else ()
    return event._replace(fields=event.fields | dict.fromkeys(names, _SHOWN_ANY))


def _comparison(wanted: Event | None, actual: Event | None, same: bool) -> Iterator[str]:
    if same:
        yield f"matched:   {actual}"
        return
    yield f"predicted: {wanted or 'nothing'}"
    yield f"actual:    {actual or 'nothing'}"
    if wanted and actual:
        ours, theirs = (
            {"the emitter": event.emitter, "the event": event.name, **event.fields}
            for event in (wanted, actual)
        )
        compared = {name: value for name, value in ours.items() if value is not _SHOWN_ANY}
        yield from (f"  {line}" for line in differing_fields(compared, theirs))
