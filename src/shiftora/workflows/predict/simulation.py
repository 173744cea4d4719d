"""Predicting steps by simulation: what they do, and which words move with the block."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from shiftora.errors import Refused
from shiftora.evidence.directory import VARIED_ETHER, Directory, Model
from shiftora.evidence.effects import (
    BlockTime,
    Effects,
    Emitted,
    Moving,
    NewContract,
    Payment,
    ether_changes,
    follower_of,
    words_of,
)
from shiftora.evidence.plan import Step
from shiftora.rpc.chain_rules import most_gas
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict import agreement
from shiftora.workflows.predict.reverts import StepFails, too_much_gas
from shiftora.workflows.predict.simulators import batch, tracer
from shiftora.workflows.predict.simulators.scenario import (
    MUCH_LATER,
    NEXT,
    SOON,
    Run,
    Scenario,
    Timing,
    Tracer,
)
from shiftora.workflows.predict.storage import predicted_writes

MAX_LOG_BYTES = 4 * 2**20
"""More would not fit in a record."""


@dataclass(frozen=True)
class Observation:
    """One step, as it ran in the next block and in later ones."""

    step: Step
    run: Run
    later: Sequence[Run]
    """Those with the same events and contracts, though their fields may differ."""
    on_node: Run | None = None
    """The node's own run, if it has one of this step alone. It may have failed for lack of gas."""

    def expected(self, directory: Directory, vary: Collection[str]) -> Effects:
        """Refuses a field that cannot be predicted, unless `vary` names it."""
        run, is_call = self.run, self.step.init_code is None  # a creation returns its code
        returns = [(each.when, words_of(each.returned)) for each in (run, *self.later)]
        events = [self._emitted(index, directory, vary) for index in range(len(run.logs))]
        creates = [self._predicted_contract(at, directory, vary) for at in run.created]
        return Effects(
            events=events,
            creates=creates,
            traced=True,
            storage=predicted_writes(run, self.later, directory.during(Effects(creates=creates))),
            payments=self._payments(vary),
            implementations=run.implementations,
            returned=run.returned if is_call else None,
            returned_moving=_moving(returns) if is_call else [],
        )

    def new_contract(self, address: str, models: Sequence[Model] = ()) -> NewContract:
        """If its immutables depend on the block, the hash stops before the first that does.

        The hash of its init code stops at the end of a model's, and so shows a reader which it is.
        """
        code = self.run.created[address]
        known = min(_common_prefix(code, run.created[address]) for run in (self.run, *self.later))
        known -= (known - len(code)) % 32  # an immutable is a whole word, counted from the end
        unknown = max(len(code) - max(known, 1), 0)
        init_codes = [(run.when, run.init_codes[address]) for run in (self.run, *self.later)]
        init_code = self.run.init_codes[address]
        if any(len(each) != len(init_code) for _, each in init_codes):
            raise Refused(f"the init code of {address} differs from block to block")
        steady = [_common_prefix(init_code, each) for _, each in init_codes]
        steady += [len(each.init_code) for each in models if init_code.startswith(each.init_code)]
        open_bytes = len(init_code) - min(steady)
        open_bytes = min(-(-open_bytes // 32) * 32, len(init_code))  # so is an argument
        moving = _moving(
            [(when, words_of(each[len(each) - open_bytes :])) for when, each in init_codes]
        )
        new = NewContract.of(address, code, init_code, unknown, open_bytes)
        return new.model_copy(update={"arguments_moving": moving})

    def _predicted_contract(
        self, address: str, directory: Directory, vary: Collection[str]
    ) -> NewContract:
        new = self.new_contract(address, () if address in directory.names else directory.models())
        if unnamed := [name for name in directory.varied_arguments(new) if name not in vary]:
            raise _unpredictable(unnamed)
        return new

    def _payments(self, vary: Collection[str]) -> list[Payment]:
        """`vary` leaves amounts open, but never who pays whom."""
        payments, later = self.run.payments, [run.payments for run in self.later]
        moves = any(ether_changes(each) != ether_changes(payments) for each in later)
        parties = {(each.payer, each.payee) for each in payments}
        if any((each.payer, each.payee) not in parties for each in later[0]):
            raise Refused(
                "who is paid ether differs from block to block, so it cannot be predicted"
            )
        if moves and VARIED_ETHER not in vary:
            raise _unpredictable([VARIED_ETHER])
        if VARIED_ETHER not in vary:
            return payments
        signed = self.step.value and payments[0]
        return [each.model_copy(update={"approximate": each is not signed}) for each in payments]

    def _emitted(self, index: int, directory: Directory, vary: Collection[str]) -> Emitted:
        log = self.run.logs[index]
        runs = [(run.when, Emitted.of(run.logs[index]).words) for run in (self.run, *self.later)]
        found = {each.word: each for each in _moving(runs)}
        fields = directory.field_names(Emitted.of(log)) if found or vary else []
        found |= {word: Moving(word=word) for word, field in enumerate(fields) if field in vary}
        if any(fields[word] is None for word in found):
            name = directory.name(log.address)
            raise Refused(f"the layout of an event of {name} differs from block to block")
        loose = dict.fromkeys(fields[word] for word, each in found.items() if not each.follows)
        if unnamed := [str(field) for field in loose if field not in vary]:
            raise _unpredictable(unnamed)
        return Emitted.of(log, [found[word] for word in sorted(found)])


def observe(
    snapshot: Snapshot,
    steps: Sequence[Step],
    ceiling: int,
    views_after: Callable[[Sequence[Run]], Sequence[Step]] = lambda _: (),
) -> list[Observation]:
    """Raises `StepFails` if a step would revert in the next block.

    `views_after` is shown the first runs, and says what the later ones should read.
    """

    def timed(timing: Timing) -> Scenario:
        return Scenario(steps, [ceiling - timing.blocks + 1] * len(steps), timing, with_reads=True)

    with tracer(snapshot) as trace:
        now = trace(timed(NEXT))
        if now[-1].failure and now[-1].used_up(ceiling) and most_gas(snapshot) > ceiling:
            ceiling = most_gas(snapshot)
            now = trace(timed(NEXT))
        if now[-1].failure:
            raise _why_it_fails(trace, snapshot, timed(NEXT), now)
        views = views_after(now)
        soon, much_later = (trace(timed(it)._replace(views=views)) for it in (SOON, MUCH_LATER))
    observed: list[Observation] = []
    for step, run, *later in zip_longest(steps, now, soon, much_later):
        if sum(len(log.data) for log in run.logs) > MAX_LOG_BYTES:
            raise Refused(f"its logs are larger than the limit of {MAX_LOG_BYTES // 2**20} MiB")
        if not _alike(run, later[0]):
            raise Refused(
                f"step {len(observed) + 1} cannot be predicted: in a block a moment later it "
                "fails, logs other events, or creates other contracts"
            )
        for at, code in run.created.items():
            agreement.require_code_fits(snapshot, at, len(code), len(run.init_codes[at]))
        # A deadline among the arguments may have passed by the last run.
        observed.append(Observation(step, run, [each for each in later if _alike(run, each)]))
    own = agreement.runs_on_node(snapshot, timed(NEXT), [(it.run, *it.later) for it in observed])
    if snapshot.is_contract and steps[1:]:
        return observed
    return [replace(each, on_node=run) for each, run in zip_longest(observed, own)]


def _why_it_fails(
    trace: Tracer, snapshot: Snapshot, scenario: Scenario, runs: Sequence[Run]
) -> StepFails:
    index, failure, steps = len(runs) - 1, runs[-1].failure, scenario.steps
    assert failure
    only_in_batch = False
    if index and batch.is_batch(snapshot, scenario):
        apart = trace(batch.by_stand_in(snapshot, scenario, steps[:index], [steps[index]]))
        together = trace(batch.by_stand_in(snapshot, scenario, steps[: index + 1]))
        # If the stand-in fails neither way, then the Safe's guard refused, or its gas ran out.
        only_in_batch = not apart[-1].failure and (
            bool(together[-1].failure) or runs[-1].used_up(scenario.gas_limits[0])
        )
    if only_in_batch and runs[-1].used_up(scenario.gas_limits[0]):
        fails = StepFails(index, failure, too_much_gas(snapshot), only_in_batch)
    else:
        agreement.require_failure_on_node(snapshot, scenario, runs)
        fails = StepFails(index, failure, only_in_batch=only_in_batch)
    fails.earlier = runs[:-1]
    return fails


def _unpredictable(names: list[str]) -> Refused:
    return Refused(
        f"what differs from block to block cannot be predicted: {', '.join(names)}; "
        f"to send without comparing that, pass --vary {' --vary '.join(names)}",
        fields=names,
    )


def _moving(runs: Sequence[tuple[BlockTime, Sequence[bytes]]]) -> list[Moving]:
    """The words that differ between runs, and what each follows if it is the time or the number."""
    found, first = [], runs[0][0]
    for word, values in enumerate(zip(*(words for _, words in runs), strict=False)):
        if len(set(values)) > 1:
            pairs = [(when, int.from_bytes(v)) for v, (when, _) in zip(values, runs, strict=True)]
            follows = follower_of(pairs)
            found.append(
                Moving(word=word, follows=follows, at=getattr(first, follows) if follows else 0)
            )
    return found


def _alike(run: Run, other: Run | None) -> bool:
    def shape(each: Run) -> object:
        logs = [(log.address, log.topics[:1], len(log.topics), len(log.data)) for log in each.logs]
        return logs, [(address, len(code)) for address, code in each.created.items()]

    return other is not None and not other.failure and shape(run) == shape(other)


def _common_prefix(code: bytes, other: bytes) -> int:
    """How many bytes two pieces of code of one length share at their start."""
    if code == other:
        return len(code)
    return next(
        n for n, (ours, theirs) in enumerate(zip(code, other, strict=True)) if ours != theirs
    )
