"""From steps to a plan, wherever the steps came from. Nothing here can broadcast."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shiftora.builds.abi import Abi
from shiftora.builds.build import Build
from shiftora.builds.standards import standard_abi
from shiftora.errors import BadInput, Refused
from shiftora.evidence.directory import Directory
from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import Effects
from shiftora.evidence.facts import Listing
from shiftora.evidence.judge.names import clashes
from shiftora.evidence.labels import Label
from shiftora.evidence.plan import Plan, PlannedStep, Step
from shiftora.evidence.tokens import Token
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.snapshot import Quote, Snapshot
from shiftora.workflows.predict import gas
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.recipe import Recipe
from shiftora.workflows.predict.recording import Recording
from shiftora.workflows.predict.reverts import StepFails
from shiftora.workflows.predict.simulation import Observation, observe
from shiftora.workflows.predict.simulators.scenario import Run
from shiftora.workflows.predict.tokens import token_views, tokens_from, tokens_in
from shiftora.workflows.predict.views import View
from shiftora.workflows.rulebook import rulebook
from shiftora.workflows.store.contracts import Contracts, directory_from


@dataclass(frozen=True)
class Choices:
    fees: FeeChoice = field(default_factory=FeeChoice)
    warn: Callable[[str], None] = lambda _: None
    valid_for: int | None = None
    """Seconds until a review expires."""
    vary: Collection[str] = ()
    contracts: Contracts = field(default_factory=Contracts)
    """The manifest that a review calls, or that a release adds to."""
    labels: Mapping[str, Label] = field(default_factory=dict)
    """The functions that a request or a file of transactions names, by address."""
    book: Mapping[str, Label] = field(default_factory=dict)
    """The user's address book, by address."""
    recipes: Mapping[str, Recipe] = field(default_factory=dict)
    """The contracts that the user named, by address. One that no step creates is there already."""
    kept: Sequence[Build] = ()
    """Earlier builds, which may spare a run of the compiler."""
    artifacts: Sequence[Path] = ()
    """More places to look for what the project's own tool has compiled."""
    rest_of: str | None = None
    """The digest of the stopped release whose remaining steps these are."""
    recording: Recording = field(default_factory=Recording)


def predict_review(snapshot: Snapshot, step: Step, choices: Choices) -> Proposal:
    """A step that would revert is refused, with its reason."""
    proposal = Predictor(snapshot, [step], choices).review()
    require_known_fields(proposal, choices.vary)
    return proposal


def require_known_fields(proposal: Proposal, vary: Collection[str]) -> None:
    plan = proposal.plan
    views = [f"{change.contract}.{change.view}" for change in plan.changes or ()]
    known = [*proposal.directory.varied(plan.steps), *views]
    if unknown := [name for name in vary if name not in known]:
        raise BadInput(
            f"--vary names {unknown[0]}, but no predicted event has that field; it takes "
            "EVENT.FIELD, as the review shows them"
        )


class Predictor:
    """It predicts a review. `release.py` builds on it, to name new contracts and read views."""

    def __init__(self, snapshot: Snapshot, steps: Sequence[Step], choices: Choices) -> None:
        self._snapshot, self._steps, self._choices = snapshot, steps, choices
        self._contracts = choices.contracts.with_book(choices.book)
        self._views: list[View] = []
        self._tokens: dict[str, Token] = {}
        self._seen: list[Effects] = []
        """Each step's first run, which shows the code that a proxy runs."""

    def review(self) -> Proposal:
        snapshot, choices, (step,) = self._snapshot, self._choices, self._steps
        address = str(step.to)
        runtime_hash = hash_of(snapshot.code(address))
        if rulebook().name_of(self._contracts, address, runtime_hash):
            if choices.vary:
                raise BadInput("a game's rules predict every field, so it takes no --vary")
            planned = _priced(
                rulebook().predict(snapshot, step, runtime_hash), snapshot.quote(step)
            )
        else:
            (observed,), (planned,) = self._simulated()
            least = gas.least_gas(snapshot, observed, planned.gas or 0)
            planned = planned.model_copy(update={"runtime_hash": runtime_hash, "least_gas": least})
        expiry = int(time.time()) + (choices.valid_for or 0)
        plan = self._plan([planned], expires_at=expiry, valid_for=choices.valid_for)
        return Proposal(plan, plan.digest, self._contracts)

    def _plan(self, steps: list[PlannedStep], **more: Any) -> Plan:
        snapshot, choices = self._snapshot, self._choices
        plan = Plan(
            chain_id=snapshot.chain_id,
            sender=snapshot.account,
            sender_is_contract=snapshot.is_contract,
            block=snapshot.head.number,
            nonce=snapshot.nonce,
            fee_cap=snapshot.fee_cap(self._steps, choices.fees, choices.warn),
            unmined=snapshot.unmined,
            steps=steps,
            labels=self._directory().labels_for(steps),
            tokens=self._tokens,
            **more,
        )
        contracts = self._contracts
        listed = {
            at: contracts.named(name) for at, name in contracts.names.items() if contracts.labels
        }
        kept = contracts.manifest.labels if contracts.manifest else {}
        for clash in clashes(plan, Listing(plan.chain_id, listed, kept)):
            raise BadInput(f"{clash.reason}; give it another in the address book")
        return plan

    def _directory(self) -> Directory:
        directory = self._directory_of_builds().with_labels(self._contracts.labels)
        return directory.with_labels(_nonstandard(self._choices.labels)).during(*self._seen)

    def _directory_of_builds(self) -> Directory:
        return directory_from(self._contracts.names, self._contracts.build_at)

    def _simulated(self) -> tuple[list[Observation], list[PlannedStep]]:
        snapshot, steps = self._snapshot, self._steps
        # A later call is likely to need an earlier step, and then the node cannot estimate it.
        by_node = [
            gas.node_estimate(snapshot, step) if step.init_code or not index else None
            for index, step in enumerate(steps)
        ]
        ceiling = gas.gas_ceiling(snapshot, max(filter(None, by_node), default=0))
        try:
            observed = observe(snapshot, steps, ceiling, self._views_after)
        except StepFails as fails:
            raise self._explained(fails) from None
        self._choices.recording.require_no_carried_value(observed)
        tokens = tokens_in([each.run for each in observed])
        self._tokens = tokens_from(tokens, observed[-1].later[0].answers[len(self._views) :])
        directory = self._directory()
        expected = [self._expected(index, each, directory) for index, each in enumerate(observed)]
        estimates = gas.enough_gas(snapshot, observed, by_node)
        return observed, [
            _priced(planned, snapshot.quote(planned.step, estimate=estimate))
            for planned, estimate in zip(expected, estimates, strict=True)
        ]

    def _explained(self, fails: StepFails) -> Refused:
        return fails.explained(self._snapshot, self._steps, self._contracts.known_builds)

    def _views_after(self, runs: Sequence[Run]) -> list[Step]:
        self._learn_from(runs)
        return [*(view.step for view in self._views), *token_views(tokens_in(runs))]

    def _step_prefix(self, index: int) -> str:
        """What a refusal starts with."""
        return ""

    def _learn_from(self, runs: Sequence[Run]) -> None:
        self._seen = [run.effects(Effects()) for run in runs]

    def _expected(self, index: int, observed: Observation, directory: Directory) -> PlannedStep:
        step = observed.step
        function = directory.function(step)
        if function and function.calldata(function.arguments(step.data) or ()) != step.data:
            name = directory.name(str(step.to))
            raise Refused(f"step {index + 1} calls {name}.{function.name} with surplus data")
        try:
            effects = observed.expected(directory, self._choices.vary)
        except Refused as refusal:
            raise Refused(f"{self._step_prefix(index)}{refusal}", **refusal.facts) from None
        return PlannedStep(**step._asdict(), **dict(effects))


def _nonstandard(labels: Mapping[str, Label]) -> dict[str, Label]:
    """Anyone may have written a batch, so it names no contract, and no field of a standard."""
    standard = {each.signature for each in standard_abi().functions} if labels else set()
    return {
        address: Label(
            abi=[it.entry for it in Abi(label.abi).functions if it.signature not in standard]
        )
        for address, label in labels.items()
    }


def _priced(planned: PlannedStep, quote: Quote) -> PlannedStep:
    price = {"gas": quote.estimate, "gas_limit": quote.gas_limit, "rollup_fees": quote.rollup_fees}
    return planned.model_copy(update=price)
