"""What a script's run on a fork gave: its steps, and what else bears on predicting them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from shiftora.errors import Refused
from shiftora.evidence.effects import WORD, words_of
from shiftora.evidence.facts import account_topic
from shiftora.evidence.plan import Step
from shiftora.text import plural
from shiftora.workflows.predict.simulation import Observation
from shiftora.workflows.predict.simulators.scenario import Run

_MOST_DIGITS_BY_CHANCE = 4
"""A number with no more digits than this, but for zeros at its end, may match by chance."""
_NARROWEST_FIELD = 4
"""Bytes. Solidity packs several fields into a slot."""


class Pause(NamedTuple):
    """What a script skipped with cheat codes, just before a step."""

    blocks: int = 0
    seconds: int = 0


@dataclass(frozen=True)
class Recording:
    steps: Sequence[Step] = ()
    cautions: Sequence[str] = ()
    """Where the script saw something that is not true of the chain."""
    pauses: Sequence[Pause] = ()
    seen: Sequence[Sequence[Run]] = ()
    """For each step, the runs of it from which the script may have taken a value."""

    def wait_before(self, index: int) -> str | None:
        """In words, the time or the blocks that the script let pass before a step."""
        pauses = self.pauses[: index + 1]
        totals = {
            "block": sum(each.blocks for each in pauses),
            "second": sum(each.seconds for each in pauses),
        }
        words = [plural(n, unit) for unit, n in totals.items() if n > 0]
        return " and ".join(words) or None

    def require_no_carried_value(self, observed: Sequence[Observation]) -> None:
        """Refuse an argument that holds an earlier step's value, if that moves with the block."""
        sources: dict[int, _Unsteady] = {}
        for index, (seen, each) in enumerate(zip(self.seen, observed, strict=False)):
            inputs = _inputs(each.step) if sources else []
            for source, unsteady in sources.items():
                for value in unsteady.carried_into(each.step, inputs):
                    # What the script had before that step ran did not come from it.
                    if not any(value in _sent(step) for step in self.steps[: source + 1]):
                        raise _carried(value, source + 1, index + 1)
            if unsteady := _Unsteady(seen, [each.run, *each.later]):
                sources[index] = unsteady


class _Unsteady:
    """What a step gave the script, and does not give in every simulation."""

    def __init__(self, seen: Sequence[Run], simulated: Sequence[Run]) -> None:
        outputs = [_outputs(run) for run in simulated]
        steady = set.intersection(*map(set, outputs))
        # The sender is tx.origin on the script's fork even if it is a Safe.
        steady |= {account_topic(frame.caller) for run in seen for frame in run.frames[:1]}
        unsteady = [each for run in seen for each in _outputs(run) if each not in steady]
        self._words = [each for each in unsteady if len(each) == WORD and _is_distinctive(each)]
        self._all = b"".join(unsteady)
        self._simulated = [b"".join(each) for each in outputs] if unsteady else []

    def __bool__(self) -> bool:
        return bool(self._all)

    def carried_into(self, step: Step, inputs: Sequence[bytes]) -> Iterator[bytes]:
        yield from (word for word in self._words if word in step.data)  # at any depth of nesting
        for word in inputs:
            field = word.lstrip(b"\0").rjust(_NARROWEST_FIELD, b"\0")
            if field in self._all and not all(field in each for each in self._simulated):
                yield word


def _outputs(run: Run) -> list[bytes]:
    """Each word that it logged, returned or stored, and each new code, which holds immutables."""
    logged = [word for log in run.logs for word in (*log.topics, *words_of(log.data))]
    stored = [after.to_bytes(WORD) for _, after in run.storage.values()]
    return [*logged, *words_of(run.returned), *stored, *run.created.values()]


def _sent(step: Step) -> bytes:
    """Its recipient and its value as words, and its data, so that its arguments end the whole."""
    recipient = account_topic(step.to) if step.to else bytes(WORD)
    return recipient + step.value.to_bytes(WORD) + bytes(-len(step.data) % WORD) + step.data


def _inputs(step: Step) -> list[bytes]:
    return [word for word in words_of(_sent(step)) if _is_distinctive(word)]


def _is_distinctive(word: bytes) -> bool:
    return len(str(abs(int.from_bytes(word, signed=True))).rstrip("0")) > _MOST_DIGITS_BY_CHANCE


def _carried(value: bytes, source: int, user: int) -> Refused:
    number = int.from_bytes(value)
    shown = number if number < 2**128 else f"0x{value.hex()}"
    return Refused(
        f"step {user} uses a value of step {source} that will differ on the chain: {shown} is "
        f"what step {source} gave on the script's fork, and in another block it gives another; "
        f"split the release after step {source} and read the value once that is mined, or give "
        f"step {user} a fixed value"
    )
