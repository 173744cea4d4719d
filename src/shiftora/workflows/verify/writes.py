"""The writes in a transaction: finding them, predicting each from the one before, listing them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from eth_utils.address import to_checksum_address
from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.builds.registry import packaged
from shiftora.errors import ShiftoraError
from shiftora.evidence.document import hash_of
from shiftora.evidence.review import Claim, Prediction, Simulation
from shiftora.evidence.verdict import Pairing, Verdict, pair_up, unapproved
from shiftora.games.game import Action, Game
from shiftora.games.registry import game_by_hash
from shiftora.rpc import calls
from shiftora.rpc.calls import Json
from shiftora.rpc.node import Node
from shiftora.workflows import predictions, simulations
from shiftora.workflows.verify.past import Past, action_in

Games = Mapping[str, Game[Any]]
"""By address, in lower case."""


class JudgedWrite(NamedTuple):
    contract: str
    account: str
    action: str
    verdict: str
    """A verdict, or `not checked` for another wallet's write that nothing predicted."""


def lookalikes(logs: Sequence[Json], known: Sequence[str]) -> list[str]:
    """The other contracts that logged a game's event. Only their code says whether they are one."""
    found = (log["address"] for log in logs if log["topics"][1:] and log["topics"][0] in _events())
    return [address for address in dict.fromkeys(found) if address not in known]


def games_at(node: Node, addresses: Sequence[str], block: int) -> Games:
    codes = node.batch(*(calls.code(address, block) for address in addresses))
    found = zip(addresses, (game_by_hash(hash_of(code)) for code in codes), strict=True)
    return {address: game for address, game in found if game}


def games_of(claims: Sequence[Prediction]) -> Games:
    found = ((claim.contract.lower(), game_by_hash(claim.runtime_hash)) for claim in claims)
    return {address: game for address, game in found if game}


def asked_of(game: Game[Any], contract: str, transaction: Json) -> Action | None:
    """A direct call says what it asked for. One inside a smart account shows only in its event."""
    direct = transaction["to"] == contract.lower()
    return game.decode_calldata(decode_hex(transaction["input"])) if direct else None


def predict_rest(
    past: Past, chain_id: int, games: Games, transaction: Json, writes: Sequence[Pairing]
) -> list[Prediction]:
    """A prediction for each write that has none. Raises `Refused` if the rules refuse one."""
    by_wallet: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, write in enumerate(writes):
        by_wallet[write.contract, write.account].append(index)
    made: dict[int, Prediction] = {}
    for (contract, account), indices in by_wallet.items():
        if contract not in games or all(writes[index].claim for index in indices):
            continue
        game, where = games[contract], (to_checksum_address(contract), to_checksum_address(account))
        state = past.state(game, *where)
        for index in indices:
            log = writes[index].log
            if action := asked_of(game, contract, transaction) or (log and action_in(game, log)):
                if writes[index].claim is None:
                    made[index] = predictions.predict(chain_id, game, *where, state, action)
                state = game.play(state, action)
    return [made[index] for index in sorted(made)]


def listed(
    claims: Sequence[Claim], logs: Sequence[Json], games: Games, verdict: Verdict
) -> list[JudgedWrite]:
    """Each write with its own verdict, in a transaction whose verdict is `verdict`."""
    if claims and isinstance(simulation := claims[0], Simulation):
        return [JudgedWrite(simulation.contract, simulation.account, describe(simulation), verdict)]
    writes = pair_up([claim for claim in claims if isinstance(claim, Prediction)], logs, games)
    extra, claimed = unapproved(writes), {write[:2] for write in writes if write.claim}

    def verdict_on(write: Pairing) -> str:
        if write.as_predicted and write not in extra:
            return "matched"
        if write.claim and verdict in ("reverted", "replaced"):
            return verdict
        return "diverged" if write[:2] in claimed or write in extra else "not checked"

    return [
        JudgedWrite(
            to_checksum_address(write.contract),
            to_checksum_address(write.account),
            describe(write.claim) if write.claim else _describe_log(games, write),
            verdict_on(write),
        )
        for write in writes
    ]


def describe(claim: Claim) -> str:
    """In words; or, with no rules that understand it, as it is stored."""
    if isinstance(claim, Simulation):
        return simulations.describe(claim)
    with suppress(ShiftoraError):
        predictions.game_of(claim).calldata(predictions.action_of(claim))
        return predictions.title(claim)
    return f"{claim.action.function}({', '.join(map(str, claim.action.args))})"


def _describe_log(games: Games, write: Pairing) -> str:
    with suppress(ShiftoraError):
        if write.log and (game := games.get(write.contract)):
            return game.describe(action_in(game, write.log))
    return "an unknown write"


@cache
def _events() -> set[str]:
    return {encode_hex(event.hash) for build in packaged() for event in build.interface.events}
