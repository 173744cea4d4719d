"""The writes to games in a transaction: finding them, and predicting those that have no review."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from shiftora.builds.registry import packaged
from shiftora.errors import ShiftoraError
from shiftora.evidence.document import hash_of
from shiftora.evidence.facts import Log, Transaction
from shiftora.evidence.judge.moves import Pairing, pair_up
from shiftora.evidence.plan import Move, Plan, PlannedStep
from shiftora.games.chain import moves
from shiftora.games.chain.deployed import GamesByAddress, game_at, games_of
from shiftora.games.chain.earlier import ChainBefore
from shiftora.games.game import Action, Game
from shiftora.rpc import calls
from shiftora.workflows.rulebook import Case


def games_in(case: Case) -> GamesByAddress:
    """The plan's own, and those it touches that the manifest or a node shows to be games.

    A plan that predicts every log has no use for any. A review approves no write to any other
    game, so with one, a game anywhere counts.
    """
    plan, contracts, (_, transaction, receipt) = case.plan, case.contracts, case.mined
    if not plan.only_moves:
        return {}
    if not plan.steps and (case.rechecked or not case.complete):  # such as a cancel
        return {}
    hashes = {str(step.to): step.runtime_hash for step in plan.steps}
    listed = games_of(contracts, {*hashes, transaction.to, *(log.address for log in receipt.logs)})
    if case.node and (plan.approved or not contracts.manifest):
        called = [transaction.to] if transaction.to and not plan.steps else []
        others = called + lookalikes(receipt.logs, [*listed, *hashes, *called])
        codes = case.node.batch(*(calls.code(address, case.head) for address in others))
        hashes |= dict(zip(others, map(hash_of, codes), strict=True))
    found = {address: game_at(contracts, address, each) for address, each in hashes.items()}
    return listed | {address: game for address, game in found.items() if game}


def lookalikes(logs: Sequence[Log], known: Collection[str]) -> list[str]:
    """The other contracts that logged a game's event. Only their code says whether they are one."""
    others = (log for log in logs if log.address not in known and log.topics[1:])
    return list(dict.fromkeys(log.address for log in others if log.topics[0] in _game_events()))


def writes_in(case: Case, games: GamesByAddress) -> list[Pairing]:
    """Where nothing was planned, a direct call counts even though it logged nothing."""
    transaction = case.mined.transaction
    writes, called = pair_up(case.plan, case.mined.receipt.logs, games), str(transaction.to)
    if not writes and called in games and games[called].decode_calldata(transaction.data):
        return [Pairing(called, str(transaction.sender), None, None)]
    return writes


def predict_rest(
    chain: ChainBefore, games: GamesByAddress, transaction: Transaction, writes: Sequence[Pairing]
) -> list[Pairing]:
    """The writes that had no step, each with one. Raises `Refused` if the rules refuse one."""
    by_wallet: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, write in enumerate(writes):
        by_wallet[write.wallet].append(index)
    made: dict[int, PlannedStep] = {}
    for wallet, indexes in by_wallet.items():
        game = games.get(wallet[0])
        if game is None or all(writes[index].planned for index in indexes):
            continue
        state = chain.state(game, *wallet)
        for index in indexes:
            if action := _action_of(game, writes[index], transaction):
                if writes[index].planned is None:
                    made[index] = moves.predict(game, *wallet, state, action)
                state = game.play(state, action)
    return [writes[index]._replace(planned=made[index]) for index in sorted(made)]


def refused(game: Game[Any], write: Pairing, transaction: Transaction) -> Pairing:
    """With a step that predicts nothing: the rules turn it down, so the contract should have."""
    data = b""
    with suppress(ShiftoraError):
        action = _action_of(game, write, transaction)
        data = game.calldata(action) if action else data
    move, code = Move(game=game.name, before=None, after=None), game.build.runtime_hash
    step = PlannedStep(to=write.contract, data=data, runtime_hash=code, events=[], move=move)
    return write._replace(planned=step)


def with_writes(plan: Plan, added: Sequence[Pairing]) -> Plan:
    sender = added[0].account if added and not plan.steps else plan.sender
    steps = [
        planned.model_copy(update={"account": None if account == sender else account})
        for _, account, planned, _ in added
        if planned
    ]
    return plan.model_copy(update={"sender": sender, "steps": [*plan.steps, *steps]})


def _action_of(game: Game[Any], write: Pairing, transaction: Transaction) -> Action | None:
    """A direct call says what it asked for. One inside a smart account shows only in its event."""
    asked = game.decode_calldata(transaction.data) if transaction.to == write.contract else None
    return asked or (write.log and moves.action_logged(game, write.log))


@cache
def _game_events() -> set[bytes]:
    return {event.hash for build in packaged() for event in build.interface.events}
