"""All that the games' rules have to say about a mined transaction."""

from contextlib import suppress
from dataclasses import replace

from shiftora.errors import BadInput, Refused, ShiftoraError
from shiftora.evidence.checks import PASSED, Check, failed
from shiftora.evidence.directory import Directory
from shiftora.evidence.judge.receipt import finding_on
from shiftora.evidence.plan import Plan
from shiftora.games.chain import checks, moves, writes
from shiftora.games.chain.deployed import GamesByAddress, read_state
from shiftora.games.chain.earlier import ChainBefore
from shiftora.games.chain.narrator import GameNarrator
from shiftora.games.refusal import Refusal
from shiftora.rpc.node import Node
from shiftora.workflows.check.blocks import PrunedHistory
from shiftora.workflows.rulebook import Case, Ruling


def examine(case: Case) -> Ruling:
    node, mined, unplanned = case.node, case.mined, not case.plan.steps
    games, error = writes.games_in(case), None
    chain = ChainBefore(node, *mined.position, case.contracts) if node else None
    if chain and case.complete and games:
        plan, error = _completed(case, chain, games)
        case = replace(case, plan=plan)
    matched = finding_on(case.plan, mined, False, Directory()).verdict == "matched"
    refusal = f"the rules refuse it: {error}" if error else None
    found: dict[str, Check | None] = {}
    if refusal:
        found = {"rules": failed(refusal) if mined.receipt.succeeded else PASSED}
    elif not case.rechecked:
        found = {"rules": checks.rules(case, games, matched), "before": checks.before(case, chain)}
    doubt = chain.pruned() if chain and chain.from_logs and unplanned else None
    return Ruling(
        case.plan,
        {address: GameNarrator(game.name, game) for address, game in games.items()},
        {name: check for name, check in found.items() if check},
        refusal,
        _cause(case, chain) if chain and case.plan.steps else None,
        _board_changed(case, node, matched) if node and case.plan.steps else None,
        error if isinstance(error, PrunedHistory) else doubt,
    )


def _completed(
    case: Case, chain: ChainBefore, games: GamesByAddress
) -> tuple[Plan, ShiftoraError | None]:
    """The plan with the moves that it lacks, and why the rules refuse them, if they do."""
    plan, transaction, made = case.plan, case.mined.transaction, writes.writes_in(case, games)
    try:
        return writes.with_writes(plan, writes.predict_rest(chain, games, transaction, made)), None
    except ShiftoraError as error:
        if plan.steps:  # the others are then listed as not checked, or as not approved
            return plan, None
        if not isinstance(error, Refused | BadInput):
            raise
        refused = [writes.refused(games[write.contract], write, transaction) for write in made]
        return writes.with_writes(plan, refused), error


def _cause(case: Case, chain: ChainBefore) -> str | None:
    """Why the first move logged nothing, if its rules can tell."""
    first = case.plan.steps[0]
    game, wallet = moves.game_in(first), (str(first.to), case.plan.account_of(first))
    if game is None or any((log.address, log.account) == wallet for log in case.mined.receipt.logs):
        return None
    with suppress(ShiftoraError):
        before, action = chain.state(game, *wallet), moves.action_asked(game, first.data)
        try:
            game.play(before, action)
        except Refusal as refusal:
            return None if chain.from_logs else f"the rules refuse it: {refusal}"
    return None


def _board_changed(case: Case, node: Node, matched: bool) -> bool | None:
    """Since the predicted board if that came true, and otherwise since the end of the block."""
    plan, first = case.plan, case.plan.steps[0]
    game, wallet = moves.game_in(first), (str(first.to), plan.account_of(first))
    if game is None:
        return None
    try:
        now = read_state(node, game, *wallet, case.head)
        if not matched:
            return bool(now != read_state(node, game, *wallet, case.mined.header.number))
    except ShiftoraError:
        return None
    own = (moves.stated(s)[1] for s in plan.steps if (s.to, plan.account_of(s)) == wallet)
    last = max(filter(None, own), key=lambda state: state.counters, default=None)
    return game.store_state(now) != last
