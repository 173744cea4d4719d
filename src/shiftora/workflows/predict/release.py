"""Predicting a release: its steps, the contracts that they create, and the views that change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shiftora.errors import Refused
from shiftora.evidence.directory import Directory
from shiftora.evidence.document import hash_of
from shiftora.evidence.plan import PlannedStep, Step
from shiftora.evidence.preview_parts import Change, Creation, outflows_of
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict import preflight
from shiftora.workflows.predict.cautions import unused_addresses
from shiftora.workflows.predict.naming import Named, name_creations, project_builds
from shiftora.workflows.predict.prediction import Choices, Predictor, require_known_fields
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.recipe import creation_of
from shiftora.workflows.predict.reverts import StepFails
from shiftora.workflows.predict.simulation import Observation
from shiftora.workflows.predict.simulators.scenario import Run
from shiftora.workflows.predict.views import changes_of, read_views, views_of
from shiftora.workflows.store.contracts import directory_from


def predict_release(snapshot: Snapshot, steps: Sequence[Step], choices: Choices) -> Proposal:
    """A step that would revert is refused, with its reason."""
    proposal = _ReleasePredictor(snapshot, steps, choices).release()
    require_known_fields(proposal, choices.vary)
    return proposal


class _ReleasePredictor(Predictor):
    def __init__(self, snapshot: Snapshot, steps: Sequence[Step], choices: Choices) -> None:
        super().__init__(snapshot, steps, choices)
        manifest = choices.contracts.manifest
        self._existing = {
            name: manifest.contract(name) for name in self._contracts.names.values() if manifest
        }
        self._named = {at: Named(each.build.name, each) for at, each in choices.recipes.items()}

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
            script_cautions=[*self._choices.recording.cautions, *self._abandoned_releases()],
            balance=snapshot.balance,
        )
        builds = {name: self._contracts.build_at(at.address) for name, at in self._existing.items()}
        existing = {name: build for name, build in builds.items() if build}
        unused = unused_addresses(
            snapshot, Proposal.of_release(plan, plan.digest, recipes, existing)
        )
        plan = plan.model_copy(update={"unused_addresses": unused})
        return Proposal.of_release(plan, plan.digest, recipes, existing)

    def _abandoned_releases(self) -> Iterator[str]:
        """Any later release closes a stopped one, after which no audit asks for its rest."""
        manifest = self._contracts.manifest
        for log in manifest.releases if manifest else ():
            unmade = log.steps - len(log.transactions)
            if log.state == "open" and unmade and log.preview_digest != self._choices.rest_of:
                yield (
                    f"this closes the stopped release {log.preview_digest}, and {unmade} of its "
                    f"{log.steps} steps never ran; `preview --transactions` with its preview "
                    "gives those"
                )

    def _directory_of_builds(self) -> Directory:
        names = {at: name for at, (name, _) in self._named.items()}
        builds = {at: recipe.build for at, (_, recipe) in self._named.items() if recipe}
        return directory_from(
            self._contracts.names | names, lambda at: builds.get(at) or self._contracts.build_at(at)
        )

    def _explained(self, fails: StepFails) -> Refused:
        snapshot, step, given = self._snapshot, self._steps[fails.index], self._choices.recipes
        builds = [*self._contracts.known_builds, *(recipe.build for recipe in given.values())]
        builds += [] if given else project_builds(self._choices.artifacts, lambda _: None)
        self._learn_from(fails.earlier)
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

    def _step_prefix(self, index: int) -> str:
        return f"step {index + 1}: "

    def _learn_from(self, runs: Sequence[Run]) -> None:
        """Name what the runs created, and choose the views to read afterwards."""
        super()._learn_from(runs)
        choices = self._choices
        created = name_creations(
            runs, self._contracts, choices.recipes, choices.kept, choices.artifacts, choices.warn
        )
        self._named |= created
        touched = {step.to for step in self._steps} | {log.address for r in runs for log in r.logs}
        touched |= {slot.address for run in runs for slot in run.written}
        known = [address for address in self._contracts.names if address in touched]
        self._views = views_of(self._directory(), [*known, *created])

    def _creations(
        self, observed: Sequence[Observation], steps: Sequence[PlannedStep]
    ) -> Iterator[tuple[str, Creation]]:
        created = {new.address for planned in steps for new in planned.creates}
        for address, given in self._choices.recipes.items():
            if address not in created:
                name, runtime_hash = given.build.name, hash_of(self._snapshot.code(address))
                yield name, given.adopted(name, address, runtime_hash)
        for index, (each, planned) in enumerate(zip(observed, steps, strict=True)):
            for new in (new for new in planned.creates if new.address in self._named):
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
