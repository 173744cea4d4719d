"""The checks `rules` and `before`, on the moves of a mined transaction."""

from collections.abc import Iterator, Sequence

from shiftora.errors import ShiftoraError
from shiftora.evidence.checks import PASSED, Check, failed, gravest, not_checked
from shiftora.evidence.judge.contracts import unknown_build
from shiftora.evidence.judge.moves import Pairing, pair_up
from shiftora.evidence.plan import PlannedStep
from shiftora.games.chain import moves
from shiftora.games.chain.deployed import GamesByAddress
from shiftora.games.chain.earlier import ChainBefore
from shiftora.games.chain.writes import lookalikes
from shiftora.games.game import GameState
from shiftora.workflows.rulebook import Case


def rules(case: Case, games: GamesByAddress, matched: bool) -> Check | None:
    """Each prediction follows from the rules, each from the last, and no write lacks one."""
    checks = [*_other_calls(case), *moves.step_checks(case.plan, case.contracts)]
    if checks and case.plan.only_moves:
        writes = pair_up(case.plan, case.mined.receipt.logs, games)
        if matched:
            checks.append(_in_sequence(writes))
        for address in [*(w.contract for w in writes if not w.planned), *_suspects(case, games)]:
            name = case.contracts.names.get(address, address)
            checks.append(not_checked(f"{name} logged a write here that no rules predicted"))
    return gravest(checks) if checks else None


def _other_calls(case: Case) -> Iterator[Check]:
    """Two functions can log one event, so a direct call has to be the one that the step names."""
    transaction = case.mined.transaction
    for planned in () if case.plan.approved else case.plan.steps:
        game = moves.game_in(planned) if planned.to == transaction.to else None
        asked = game and game.decode_calldata(transaction.data)
        if game and asked and game.calldata(asked) != planned.data:
            yield failed("the transaction made another call")


def _in_sequence(writes: Sequence[Pairing]) -> Check:
    states: dict[tuple[str, str], GameState | None] = {}
    for write in writes:
        if write.planned:
            before, after = moves.stated(write.planned)
            if states.get(write.wallet, before) != before:
                return failed("a write of the batch does not start from the board before it")
            states[write.wallet] = after
    return PASSED


def _suspects(case: Case, games: GamesByAddress) -> list[str]:
    """Other contracts whose logs may be writes, for which there are no rules at hand."""
    logs, judged = case.mined.receipt.logs, {*games, *(str(step.to) for step in case.plan.steps)}
    if case.node or case.contracts.manifest:
        return [log.address for log in logs if log.address in case.contracts.names.keys() - judged]
    return lookalikes(logs, judged)


def before(case: Case, chain: ChainBefore | None) -> Check | None:
    """Of each wallet's first move. `rules` ties the rest to it."""
    writes = reversed(pair_up(case.plan, case.mined.receipt.logs))
    firsts = {write.wallet: write.planned for write in writes if write.planned}
    checks = [
        _as_held(chain, planned, *wallet) if chain else not_checked(case.missing)
        for wallet, planned in firsts.items()
    ]
    return gravest(checks) if checks else None


def _as_held(chain: ChainBefore, planned: PlannedStep, contract: str, account: str) -> Check:
    assert planned.move is not None
    game, (stated, _) = moves.game_in(planned), moves.stated(planned)
    if game is None:
        return not_checked(unknown_build(planned.move.game, str(planned.runtime_hash)))
    if stated is None:
        return failed(f"the board before the action is not a {game.name} board")
    try:
        held = game.store_state(chain.state(game, contract, account))
    except ShiftoraError as error:
        return not_checked(error)
    if held == stated:
        return PASSED
    if chain.from_logs and held.counters < stated.counters:
        return not_checked(chain.pruned())
    return failed(
        f"the chain held another board before this write (round {held.round}, move {held.moves}) "
        f"than the {'review' if planned.approved else 'record'} shows "
        f"(round {stated.round}, move {stated.moves})"
    )
