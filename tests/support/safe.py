"""A two-of-three Safe on anvil, made of Safe's own 1.4.1 contracts."""

import json

from eth_abi import decode, encode
from eth_abi.packed import encode_packed
from eth_account import Account
from eth_utils import decode_hex, keccak, to_checksum_address

from tests.support.network import OTHER
from tests.support.programs import npm_package

OWNERS = sorted(
    (Account.from_key(bytes([n]) * 32) for n in (0x61, 0x62, 0x63)),
    key=lambda owner: owner.address.lower(),  # a Safe wants signatures in this order
)
NOBODY = "0x" + "00" * 20
CALL, DELEGATE_CALL = 0, 1
_TRANSACTION = "address,uint256,bytes,uint8,uint256,uint256,uint256,address,address"


class Safe:
    """`OTHER` sets it up and executes its transactions, so `WALLET` keeps its nonce."""

    def __init__(self, net):
        self.net = net
        singleton = self._deploy("Safe.sol/Safe")
        self.multi_send = self._deploy("libraries/MultiSendCallOnly.sol/MultiSendCallOnly")
        self.address = self._deploy(
            "proxies/SafeProxy.sol/SafeProxy", encode(["address"], [singleton])
        )
        owners = [owner.address for owner in OWNERS]
        types = "address[],uint256,address,bytes,address,address,uint256,address"
        setup = _calldata("setup", types, owners, 2, NOBODY, b"", NOBODY, NOBODY, 0, NOBODY)
        net.send(OTHER, to=self.address, data=setup)

    def execute(self, batch, safe_tx_gas=0):
        """Execute a Transaction Builder batch as Safe's app does, and return the hash.

        With `safe_tx_gas`, a call that fails does not revert the transaction.
        """
        assert int(batch["chainId"]) == int(self.net.rpc("eth_chainId"), 16)
        calls = [
            (each["to"], int(each["value"]), decode_hex(each["data"]))
            for each in batch["transactions"]
        ]
        if len(calls) == 1:
            action = (*calls[0], CALL)
        else:
            layout = ["uint8", "address", "uint256", "uint256", "bytes"]
            packed = (
                encode_packed(layout, [CALL, to, wei, len(data), data]) for to, wei, data in calls
            )
            action = (
                self.multi_send,
                0,
                _calldata("multiSend", "bytes", b"".join(packed)),
                DELEGATE_CALL,
            )
        fields = (*action, safe_tx_gas, 0, 0, NOBODY, NOBODY)
        (nonce,) = decode(["uint256"], self._read(_calldata("nonce", "")))
        hash_ = self._read(
            _calldata("getTransactionHash", f"{_TRANSACTION},uint256", *fields, nonce)
        )
        signatures = b"".join(owner.unsafe_sign_hash(hash_).signature for owner in OWNERS[:2])
        data = _calldata("execTransaction", f"{_TRANSACTION},bytes", *fields, signatures)
        return self.net.send(OTHER, to=self.address, data=data, gas=15_000_000)

    def call(self, *calls, **options):
        """Execute calls given as (to, calldata), and return the hash."""
        transactions = [{"to": to, "value": "0", "data": data.hex()} for to, data in calls]
        return self.execute({"chainId": "31337", "transactions": transactions}, **options)

    def _read(self, data):
        call = {"to": self.address, "data": "0x" + data.hex()}
        return decode_hex(self.net.rpc("eth_call", call, "latest"))

    def _deploy(self, contract, arguments=b""):
        package = npm_package("@safe-global/safe-contracts", "1.4.1")
        artifact = json.loads((package / f"build/artifacts/contracts/{contract}.json").read_text())
        hash_ = self.net.send(
            OTHER, data=decode_hex(artifact["bytecode"]) + arguments, gas=8_000_000
        )
        return to_checksum_address(
            self.net.rpc("eth_getTransactionReceipt", hash_)["contractAddress"]
        )


def _calldata(function, types, *values):
    selector = keccak(text=f"{function}({types})")[:4]
    return selector + encode(types.split(",") if types else [], values)
