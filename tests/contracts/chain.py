"""How the suite compiles, sends and reads.

Logs are compared raw. Ape's decoded events accept another contract's log, and an expected event
with no fields equals anything.
"""

import ape
import pytest
from ape.contracts import ContractInstance
from eth_abi import encode
from eth_tester.exceptions import TransactionFailed
from eth_utils import keccak
from web3.exceptions import ContractLogicError

from shiftora.games.game import Action
from tests.checks import words
from tests.checks.slots import slots


def compile_afresh(project):
    """Each contract by name. Ape's cache misses an edit to an imported module, so bypass it."""
    return project.load_contracts(use_cache=False)


def raw_logs(receipt):
    return [
        (log["address"], tuple(map(bytes, log["topics"])), bytes(log["data"]))
        for log in receipt.logs
    ]


def lists(args):
    """Ape takes an array as a list, and the model as a tuple."""
    return [list(arg) if isinstance(arg, tuple) else arg for arg in args]


def send_raw(wallet, receiver, data, value=0):
    """Send what Ape's contract objects would refuse to build. No receiver is a deployment."""
    to = {"receiver": receiver.address} if receiver else {}
    return wallet.call(
        ape.networks.ecosystem.create_transaction(
            sender=wallet.address, data=data, value=value, **to
        )
    )


class Player:
    """One wallet at one contract, with the model's state of its game."""

    def __init__(self, game, contract, wallet):
        self.game, self.contract, self.wallet = game, contract, wallet
        self.state = game.unstarted

    @property
    def guards(self):
        return self.state.round, self.state.moves

    def play(self, function, *args):
        """Send a write that must leave the one log and the state that the model predicts."""
        action = Action(function, args)
        self.state, event = self.game.predict(self.state, self.wallet.address, action)
        receipt = getattr(self.contract, function)(*lists(args), sender=self.wallet)
        assert raw_logs(receipt) == [(self.contract.address, *event)]
        self.check_state()
        return receipt

    def is_refused(self, reason, function, *args):
        """Mine a write that must revert with exactly this reason, log nothing and change nothing.

        It goes below Ape, which on anvil spends seconds tracing every step of a revert.
        """
        node = ape.networks.provider.web3.eth
        write = getattr(self.contract, function).as_transaction(
            *lists(args), sender=self.wallet, sign=True
        )
        with pytest.raises((ContractLogicError, TransactionFailed)) as reverted:
            node.call({"from": write.sender, "to": write.receiver, "data": write.data})
        assert reverted.value.args[0] == f"execution reverted: {reason}"
        sent = node.send_raw_transaction(write.serialize_transaction())
        receipt = node.wait_for_transaction_receipt(sent, poll_latency=0.005)
        assert (receipt["status"], receipt["logs"]) == (0, [])
        self.check_state()

    def check_state(self):
        data = words.state_calldata(self.wallet.address)
        call = {"from": self.wallet.address, "to": self.contract.address, "data": data}
        assert ape.networks.provider.web3.eth.call(call) == words.encode_state(self.state)

    def log(self, event, types, *fields):
        """The raw log of an event of this wallet's, encoded without the model."""
        topics = (
            keccak(text=f"{event}(address,{types})"),
            encode(["address"], [self.wallet.address]),
        )
        return self.contract.address, topics, encode(types.split(","), fields)

    def starting_at(self, state, second_counter=0):
        """This wallet at a new copy of the contract, whose deployment stored `state` for it."""
        code = b""
        for slot, value in slots(self.wallet.address, state, second_counter).items():
            code += b"\x7f" + value.to_bytes(32) + b"\x7f" + slot.to_bytes(32) + b"\x55"  # SSTORE
        runtime = bytes(self.contract.code)
        size, offset = len(runtime).to_bytes(2), (len(code) + 11).to_bytes(2)
        # PUSH2 size, DUP1, PUSH2 offset, PUSH0, CODECOPY, PUSH0, RETURN.
        code += b"\x61" + size + b"\x80\x61" + offset + b"\x5f\x39\x5f\xf3" + runtime
        address = send_raw(self.wallet, None, code).contract_address

        player = Player(
            self.game, ContractInstance(address, self.contract.contract_type), self.wallet
        )
        player.state = state
        player.check_state()
        return player
