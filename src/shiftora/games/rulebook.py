"""The games' rules, as the core asks for them."""

from collections.abc import Mapping, Sequence
from typing import Any

from shiftora.errors import Refused
from shiftora.evidence.checks import Check, gravest
from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import Effects
from shiftora.evidence.narrator import Narrator
from shiftora.evidence.plan import Plan, PlannedStep, Step
from shiftora.games.chain import moves, storage
from shiftora.games.chain.deployed import game_at, read_state, state_calls, state_in
from shiftora.games.chain.examination import examine
from shiftora.games.chain.narrator import narrators_of
from shiftora.games.registry import game_by_hash
from shiftora.rpc.node import Call, Node
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.rulebook import Case, Rulebook, Ruling
from shiftora.workflows.store.contracts import Contracts


class GameRulebook(Rulebook):
    def name_of(self, contracts: Contracts, address: str, runtime_hash: str) -> str | None:
        game = game_at(contracts, address, runtime_hash)
        return game.contract if game else None

    def reads(self, runtime_hash: str, address: str, account: str, block: int) -> list[Call[Any]]:
        game = game_by_hash(runtime_hash)
        if game is None:
            return []
        wallet = game, address, account, block
        return [*state_calls(*wallet), *storage.slot_calls(*wallet)]

    def predict(self, snapshot: Snapshot, step: Step, runtime_hash: str) -> PlannedStep:
        game, address = game_by_hash(runtime_hash), str(step.to)
        if game is None:
            return super().predict(snapshot, step, runtime_hash)
        if step.value:
            raise Refused(f"a write to {game.contract} takes no ether")
        before, action = state_in(snapshot, game, address), moves.action_asked(game, step.data)
        asked = storage.slot_calls(game, address, snapshot.account, snapshot.head.number)
        held = dict(enumerate(snapshot.read(*asked)))
        planned = moves.predict(game, address, snapshot.account, before, action, held)
        if storage.held_before(planned.storage or (), snapshot.account).items() - held.items():
            raise Refused(
                f"the wallet's storage does not hold the board that {game.contract} shows"
            )
        return planned

    def predict_again(self, snapshot: Snapshot, planned: PlannedStep) -> Effects:
        game, (then, _) = moves.game_of(planned), moves.stated(planned)
        now = game.store_state(state_in(snapshot, game, str(planned.to)))
        if then and now != then:
            raise Refused(
                f"stale review: the board has changed (round {then.round}, move {then.moves} "
                f"then; round {now.round}, move {now.moves} now); make a new review"
            )
        return self.predict(snapshot, planned.step, game.build.runtime_hash)

    def check(self, plan: Plan, contracts: Contracts) -> Check | None:
        """Unlike a record, a plan that may yet be signed fails if its build is unknown."""
        checks = [moves.soundness(plan, planned) for planned in plan.steps if planned.move]
        checks += moves.step_checks(plan, contracts)
        return gravest(checks) if checks else None

    def narrators(self, steps: Sequence[PlannedStep]) -> Mapping[str, Narrator]:
        return narrators_of(steps)

    def fault_of_new(self, node: Node, address: str, code: bytes, head: int) -> str | None:
        try:
            if game := game_by_hash(hash_of(code)):
                read_state(node, game, address, address, head)  # any account will do
        except Refused as refusal:
            return str(refusal)
        return None

    def examine(self, case: Case) -> Ruling:
        return examine(case)
