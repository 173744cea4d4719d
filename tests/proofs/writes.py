"""What it means for a write to equal its specification, and to keep an invariant."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

import z3
from eth_hash.auto import keccak

from tests.proofs.machine import ACCEPTED, STUCK, Ending, explore, term
from tests.proofs.solver import Refuted, Undecided, example, refute_if_possible
from tests.proofs.terms import SENDER, Term, word


@dataclass(frozen=True, eq=False)
class Spec:
    """A write, for all the inputs and storage that `given` admits."""

    function: str
    arguments: Sequence[Term]
    before: Sequence[Term]
    """The sender's slots."""
    given: Term
    refusals: Sequence[tuple[str, Term]]
    """Each reason and when it applies. The first that applies is the outcome.

    A reason may be listed more than once, but only in a row.
    """
    after: Sequence[Term] = ()
    event: str | None = None
    """The signature of the one log, which indexes the sender. None if nothing is accepted."""
    data: Sequence[Term] = ()

    # These two change how long a proof takes, and not what it shows.
    needed: Term = True
    """A part of `given` that settles most goals. It is proved to follow from `given`."""
    stepwise: bool = False
    """Whether to ask the solver about one goal at a time."""


Invariant = Callable[[Sequence[Term]], list[Term]]
"""What must hold of the sender's slots after a write."""


def prove_equal(code: bytes, cases: Iterable[Spec]) -> None:
    """Every path does as specified, and every specified outcome does happen."""
    specified: set[str] = set()
    reached: set[str] = set()
    for spec in cases:
        specified |= {reason for reason, _ in spec.refusals} | ({ACCEPTED} if spec.event else set())
        endings = _endings(code, spec)
        goals = [(ending, _goals(spec, ending)) for ending in endings]
        _prove_all("it does not do as specified", spec, goals)
        for ending in endings:
            if ending.outcome not in reached and example(spec.given, ending.when) is not None:
                reached.add(ending.outcome)
    if missing := specified - reached:
        raise Undecided(f"no input gives {', '.join(sorted(missing))}")


def prove_kept(code: bytes, cases: Iterable[Spec], invariant: Invariant) -> None:
    """Whatever the bytecode stores meets the invariant. This does not rest on `prove_equal`."""
    reached = False
    for spec in cases:
        accepted = [ending for ending in _endings(code, spec) if ending.outcome == ACCEPTED]
        goals = [(ending, invariant(_stored(spec, ending))) for ending in accepted]
        _prove_all("it stores a bad game", spec, goals)
        reached = reached or any(example(spec.given, each.when) is not None for each in accepted)
    if not reached:
        raise Undecided("no input is accepted")


@cache
def _endings(code: bytes, spec: Spec) -> list[Ending]:
    if example(spec.given, z3.Not(spec.needed)) is not None:
        raise Undecided("the proof would assume more than is given")
    calldata = [keccak(spec.function.encode())[:4], *map(word, spec.arguments)]
    endings = explore(code, calldata, slots=spec.before, assume=None if spec.event else spec.needed)
    for ending in endings:
        if ending.outcome.startswith(STUCK) and example(spec.given, ending.when) is not None:
            raise Undecided(f"a path is {ending.outcome}")
    return [ending for ending in endings if not ending.outcome.startswith(STUCK)]


def _prove_all(fault: str, spec: Spec, goals: Iterable[tuple[Ending, list[Term]]]) -> None:
    """Prove each path's goals. One that several paths have is proved for them all at once."""
    paths: dict[int, tuple[Term, list[Term]]] = {}
    for ending, own in goals:
        for goal in own if spec.stepwise else [z3.And(own)]:
            paths.setdefault(goal.get_id(), (goal, []))[1].append(ending.when)
    for goal, whens in paths.values():
        # Premises that are not needed distract the solver. But a refutation has to meet them all.
        broken = [spec.needed, *_shared(whens), z3.Not(goal)]
        if example(*broken) is None:
            continue
        if len(whens) == 1 or example(*broken, z3.Or(whens)) is not None:
            refute_if_possible(fault, spec.given, *broken, z3.Or(whens))


def _shared(whens: list[Term]) -> list[Term]:
    """The conditions that all these paths have."""
    ids = set.intersection(*({each.get_id() for each in when.children()} for when in whens))
    return [each for each in whens[0].children() if each.get_id() in ids]


def _goals(spec: Spec, ending: Ending) -> list[Term]:
    return _success(spec, ending) if ending.outcome == ACCEPTED else _refusal(spec, ending.outcome)


def _refusal(spec: Spec, reason: str) -> list[Term]:
    """That this reason applies, and no other that is listed before it."""
    earlier = takewhile(lambda refusal: refusal[0] != reason, spec.refusals)
    return [
        z3.Or([applies for each, applies in spec.refusals if each == reason]),
        *(z3.Not(applies) for _, applies in earlier),
    ]


def _success(spec: Spec, ending: Ending) -> list[Term]:
    shapes = [(len(topics), len(data)) for topics, data in ending.logs]
    if not spec.event or shapes != [(2, 32 * len(spec.data))] or len(ending.output):
        return [z3.BoolVal(False)]
    ((topics, data),) = ending.logs
    words = (term(data.get_word(32 * index)) for index in range(len(spec.data)))
    actual = [*_stored(spec, ending), *topics, *words]
    expected = [*spec.after, int.from_bytes(keccak(spec.event.encode())), SENDER, *spec.data]
    return [
        *(z3.Not(applies) for _, applies in spec.refusals),
        *(value == word(wanted) for value, wanted in zip(actual, expected, strict=True)),
    ]


def _stored(spec: Spec, ending: Ending) -> list[Term]:
    slots = list(spec.before)
    for index, value in ending.writes:
        if index is None or index >= len(slots):
            raise Refuted("it writes outside the sender's slots")
        slots[index] = value
    return slots
