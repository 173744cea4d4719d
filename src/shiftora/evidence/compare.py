"""Holding what was observed to what was expected.

This one comparison serves the recheck before signing, the judge after mining, and
`assert_receipt`. A new kind of effect gets a field in `Effects` and a function here.
"""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any, NamedTuple

from shiftora.builds.values import value_text
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import BlockTime, Effects, moved, words_of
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
        ("events", _events(expected, observed, when, directory)),
        ("creates", _creations(expected, observed, directory)),
        ("returned", _returned(expected, observed, when)),
    ):
        yield from (Difference(kind, text) for text in texts)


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


def _creations(expected: Effects, observed: Effects, directory: Directory) -> Iterator[str]:
    if not observed.traced:
        return
    made = {new.address: new for new in observed.creates}
    for new in expected.creates:
        name, actual = directory.name(new.address), made.pop(new.address, None)
        if actual is None:
            yield f"{name} is not created"
        elif new.init_code_hash not in (None, actual.init_code_hash):
            yield f"{name} is created by other init code, or with other arguments"
        elif (new.code_hash, new.unknown_bytes) != (actual.code_hash, actual.unknown_bytes):
            yield f"the constructor of {name} sets other immutables"
    if expected.traced:
        yield from (f"a contract is created at {at}, which was not predicted" for at in made)


def _returned(expected: Effects, observed: Effects, when: BlockTime) -> Iterator[str]:
    if expected.returned is not None and observed.returned is not None:
        actual = words_of(observed.returned)
        if moved(words_of(expected.returned), expected.returned_moving, when, actual) != actual:
            yield "it returns another value"
