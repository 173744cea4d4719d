"""A deployment: a node and a manifest. Reading a wallet's game from it."""

from dataclasses import dataclass
from typing import Any, Generic

from shiftora.builds.registry import artifact
from shiftora.errors import Refused
from shiftora.evidence.document import hash_of
from shiftora.evidence.manifest import Manifest
from shiftora.games.game import Game, S
from shiftora.rpc import calls, snapshot
from shiftora.rpc.node import Call, Node


@dataclass(frozen=True)
class Deployment:
    node: Node
    manifest: Manifest

    def address(self, game: Game[Any]) -> str:
        deployed = self.manifest.contract(game.contract)
        require_packaged(game.contract, deployed.runtime_hash, "the manifest")
        return deployed.address

    def pin(self, not_before: int = 0) -> int:
        """The block for a set of reads: the head, once the node has got as far as `not_before`."""
        return snapshot.pin(self.node, self.manifest.chain_id, not_before)

    def read(self, game: Game[S], account: str, block: int) -> "Reading[S]":
        state = read_state(self.node, game, self.address(game), account, block)
        return Reading(self, game, account, block, state)


@dataclass(frozen=True)
class Reading(Generic[S]):
    """One wallet's game at one block."""

    deployment: Deployment
    game: Game[S]
    account: str
    block: int
    state: S

    def as_json(self) -> dict[str, Any]:
        return {
            "account": self.account,
            "block": self.block,
            **self.game.store_state(self.state).model_dump(exclude_none=True),
            "active": self.state.active,
            "solved": self.state.solved,
        }


def read_state(node: Node, game: Game[S], address: str, account: str, block: int) -> S:
    return state_from(game, address, node.batch(*state_calls(game, address, account, block)))


def state_calls(game: Game[Any], address: str, account: str, block: int) -> list[Call[Any]]:
    # Other code may revert, and `state_from` has a better message for that than the node.
    state = calls.read(address, game.state_calldata(account), block)
    return [calls.code(address, block), state.optional()]


def state_from(game: Game[S], address: str, answers: list[Any]) -> S:
    """The state in the answers to `state_calls`, if the code that gave it is the packaged code."""
    code, returned = answers
    require_code(game.contract, address, code)
    if returned is None or len(returned) != len(game.encode_state(game.unstarted)):
        raise Refused(f"the node could not read a board from {game.contract} at {address}")
    return game.decode_state(returned)


def require_code(contract: str, address: str, code: bytes) -> None:
    if not code:
        raise Refused(f"there is no code at {address}, where {contract} should be")
    if code != artifact(contract).runtime_code:
        raise Refused(
            f"the code at {address} is not {contract}: its hash is {hash_of(code)}, "
            f"not {artifact(contract).runtime_hash}"
        )


def require_packaged(contract: str, runtime_hash: str, source: str) -> None:
    if runtime_hash != artifact(contract).runtime_hash:
        raise Refused(
            f"{source} names code with hash {runtime_hash}, which is not the packaged {contract}"
        )
