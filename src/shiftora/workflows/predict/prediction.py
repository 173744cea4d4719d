"""From steps to a plan, wherever the steps came from. Nothing here can broadcast."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from shiftora.builds.abi import Abi
from shiftora.builds.build import Build
from shiftora.builds.standards import standard_abi, standard_event
from shiftora.errors import BadInput, Refused
from shiftora.evidence.directory import Directory
from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import Effects
from shiftora.evidence.facts import Listing
from shiftora.evidence.judge.names import clashes
from shiftora.evidence.labels import Label
from shiftora.evidence.plan import Plan, PlannedStep, Step
from shiftora.evidence.preview_parts import Change, Creation, outflows_of
from shiftora.evidence.tokens import Token
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.snapshot import Quote, Snapshot
from shiftora.workflows.predict import gas, preflight
from shiftora.workflows.predict.cautions import unused_addresses
from shiftora.workflows.predict.naming import Named, name_creations, project_builds
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.recipe import Recipe, creation_of
from shiftora.workflows.predict.recording import Recording
from shiftora.workflows.predict.reverts import StepFails
from shiftora.workflows.predict.simulation import Observation, observe
from shiftora.workflows.predict.simulators.scenario import Run
from shiftora.workflows.predict.tokens import token_views, tokens_from, tokens_in
from shiftora.workflows.predict.views import View, changes_of, read_views, views_of
from shiftora.workflows.rulebook import rulebook
from shiftora.workflows.store.contracts import Contracts, directory_from


@dataclass(frozen=True)
class Choices:
    fees: FeeChoice = field(default_factory=FeeChoice)
    warn: Callable[[str], None] = lambda _: None
    valid_for: int | None = None
    """With this, the plan is a review, which expires. Without, it is the preview of a release."""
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
    recording: Recording = field(default_factory=Recording)


def predict(snapshot: Snapshot, steps: Sequence[Step], choices: Choices) -> Proposal:
    """A step that would revert is refused, with its reason."""
    predictor = _Predictor(snapshot, steps, choices)
    proposal = predictor.review() if choices.valid_for else predictor.release()
    plan = proposal.plan
    views = [f"{change.contract}.{change.view}" for change in plan.changes or ()]
    known = [*proposal.directory.varied(plan.steps), *views]
    if unknown := [name for name in choices.vary if name not in known]:
        raise BadInput(
            f"--vary names {unknown[0]}, but no predicted event has that field; it takes "
            "EVENT.FIELD, as the review shows them"
        )
    return proposal


class _Predictor:
    def __init__(self, snapshot: Snapshot, steps: Sequence[Step], choices: Choices) -> None:
        self._snapshot, self._steps, self._choices = snapshot, steps, choices
        self._contracts = choices.contracts.with_book(choices.book)
        manifest = choices.contracts.manifest
        self._existing = {
            name: manifest.contract(name) for name in self._contracts.names.values() if manifest
        }
        self._named = {at: Named(each.build.name, each) for at, each in choices.recipes.items()}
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

    def release(self) -> Proposal:
        snapshot, given = self._snapshot, self._choices.recipes
        preflight.require_chain_allows(snapshot, [it.build for it in given.values()], self._steps)
        observed, steps = self._simulated() if self._steps else ([], [])
        if snapshot.is_contract:
            self._choices.warn(
                "the sender is a contract, so whoever executes its transaction pays, at their own "
                "fees"
            )
        contracts = dict(self._creations(observed, steps))
        by_name = dict(self._named.values())
        recipes = {name: recipe for name in contracts if (recipe := by_name[name])}
        first = next((recipe.build for recipe in recipes.values()), None)
        plan = self._plan(
            steps,
            salt=next((recipe.salt for recipe in given.values()), None),
            compiler=first.compiler if first else None,
            settings=first.settings if first else {},
            contracts=contracts,
            existing=self._existing,
            changes=self._changes(observed[-1]) if observed else None,
            outflows=outflows_of(steps, self._existing),
            script_cautions=list(self._choices.recording.cautions),
            balance=snapshot.balance,
        )
        builds = {name: self._contracts.build_at(at.address) for name, at in self._existing.items()}
        existing = {name: build for name, build in builds.items() if build}
        unused = unused_addresses(
            snapshot, Proposal.of_release(plan, plan.digest, recipes, existing)
        )
        plan = plan.model_copy(update={"unused_addresses": unused})
        return Proposal.of_release(plan, plan.digest, recipes, existing)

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
        for clash in clashes(
            plan,
            Listing(plan.chain_id, listed, contracts.manifest.labels if contracts.manifest else {}),
        ):
            raise BadInput(f"{clash.reason}; give it another in the address book")
        return plan

    def _directory(self) -> Directory:
        names = {at: name for at, (name, _) in self._named.items()}
        builds = {at: recipe.build for at, (_, recipe) in self._named.items() if recipe}
        directory = directory_from(
            self._contracts.names | names, lambda at: builds.get(at) or self._contracts.build_at(at)
        ).with_labels(self._contracts.labels)
        return directory.with_labels(_nonstandard(self._choices.labels)).during(*self._seen)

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
        tokens = _tokens_in([each.run for each in observed])
        self._tokens = tokens_from(tokens, observed[-1].later[0].answers[len(self._views) :])
        directory = self._directory()
        expected = [self._expected(index, each, directory) for index, each in enumerate(observed)]
        estimates = gas.enough_gas(snapshot, observed, by_node)
        return observed, [
            _priced(planned, snapshot.quote(planned.step, estimate=estimate))
            for planned, estimate in zip(expected, estimates, strict=True)
        ]

    def _explained(self, fails: StepFails) -> Refused:
        snapshot, step, given = self._snapshot, self._steps[fails.index], self._choices.recipes
        builds = [*self._contracts.known_builds, *(recipe.build for recipe in given.values())]
        if self._choices.valid_for:
            return fails.explained(snapshot, self._steps, builds)
        builds += [] if given else project_builds(self._choices.artifacts, lambda _: None)
        self._see(fails.earlier)
        self._name(fails.earlier)
        fails = fails.explained(snapshot, self._steps, builds)
        own = given.get(str(step.created_address(snapshot.account, snapshot.nonce + fails.index)))
        directory = self._directory()  # the step did not run, so the manifest has to say what would
        proxies = {**self._contracts.directory.implementations, **directory.implementations}
        directory = replace(directory, implementations=proxies)
        title = f"deploy {own.build.name}" if own else directory.describe(step)
        message = f"step {fails.index + 1} ({title}): {fails}"
        if wait := self._choices.recording.wait_before(fails.index):
            message += f"; the script let {wait} pass before it, and a release cannot wait"
            message += ", so split it there"
        return Refused(message, **fails.facts)

    def _views_after(self, runs: Sequence[Run]) -> list[Step]:
        self._see(runs)
        if not self._choices.valid_for:
            self._name(runs)
        return [*(view.step for view in self._views), *token_views(_tokens_in(runs))]

    def _see(self, runs: Sequence[Run]) -> None:
        self._seen = [run.effects(Effects()) for run in runs]

    def _name(self, runs: Sequence[Run]) -> None:
        """Name what the runs created, and choose the views to read afterwards."""
        choices = self._choices
        created = name_creations(
            runs, self._contracts, choices.recipes, choices.kept, choices.artifacts, choices.warn
        )
        self._named |= created
        touched = {step.to for step in self._steps} | {log.address for r in runs for log in r.logs}
        touched |= {
            at.address for run in runs for at, (old, new) in run.storage.items() if old != new
        }
        known = [address for address in self._contracts.names if address in touched]
        self._views = views_of(self._directory(), [*known, *created])

    def _expected(self, index: int, observed: Observation, directory: Directory) -> PlannedStep:
        step, which = observed.step, "" if self._choices.valid_for else f"step {index + 1}: "
        function = directory.function(step)
        if function and function.calldata(function.arguments(step.data) or ()) != step.data:
            name = directory.name(str(step.to))
            raise Refused(f"step {index + 1} calls {name}.{function.name} with surplus data")
        try:
            effects = observed.expected(directory, self._choices.vary)
        except Refused as refusal:
            raise Refused(f"{which}{refusal}", **refusal.facts) from None
        return PlannedStep(**step._asdict(), **dict(effects))

    def _creations(
        self, observed: Sequence[Observation], steps: Sequence[PlannedStep]
    ) -> Iterator[tuple[str, Creation]]:
        created = {new.address for planned in steps for new in planned.creates}
        for address, given in self._choices.recipes.items():
            if address not in created:
                name, runtime_hash = given.build.name, hash_of(self._snapshot.code(address))
                yield name, given.adopted(name, address, runtime_hash)
        for index, (each, planned) in enumerate(zip(observed, steps, strict=True)):
            for new in planned.creates:
                name, recipe = self._named[new.address]
                unknown = {
                    "source_hash": None,
                    "init_code_hash": new.init_code_hash,
                    "init_code_size": len(each.run.init_codes[new.address]),
                    "runtime_size": len(each.run.created[new.address]),
                }
                figures = recipe.figures(name) if recipe else unknown
                yield name, creation_of(new, figures, index, planned, self._snapshot.nonce + index)

    def _changes(self, last: Observation) -> list[Change]:
        node, block = self._snapshot.node, self._snapshot.head.number
        before = read_views(node, self._views, block, self._existing)
        return changes_of(
            self._views,
            before,
            [run.answers[: len(self._views)] for run in last.later],
            self._choices.vary,
        )


def _nonstandard(labels: Mapping[str, Label]) -> dict[str, Label]:
    """Anyone may have written a batch, so it names no contract, and no field of a standard."""
    standard = {each.signature for each in standard_abi().functions} if labels else set()
    return {
        address: Label(
            abi=[it.entry for it in Abi(label.abi).functions if it.signature not in standard]
        )
        for address, label in labels.items()
    }


def _tokens_in(runs: Sequence[Run]) -> list[str]:
    """Those that are moved, or that an allowance is given in."""
    logs = [log for run in runs for log in run.logs]
    standard = ((log.address, standard_event(log.raw)) for log in logs)
    approved = (address for address, event in standard if event and "spender" in event.names)
    return list(dict.fromkeys([*tokens_in(logs), *approved]))


def _priced(planned: PlannedStep, quote: Quote) -> PlannedStep:
    price = {"gas": quote.estimate, "gas_limit": quote.gas_limit, "rollup_fees": quote.rollup_fees}
    return planned.model_copy(update=price)
