"""The node that a script talks to. It stands before a fork, and keeps each transaction."""

import re
import threading
from typing import Any, NamedTuple

from eth_utils.hexadecimal import decode_hex

from shiftora.errors import ShiftoraError
from shiftora.evidence.creation import is_contract
from shiftora.evidence.document import checksummed
from shiftora.evidence.effects import BlockTime
from shiftora.evidence.facts import Header, Json, quantity
from shiftora.evidence.plan import MAX_STEPS, Step
from shiftora.jsonrpc import METHOD_NOT_FOUND, error
from shiftora.rpc import traces
from shiftora.rpc.traces import Trace
from shiftora.workflows.predict.forking import Fork
from shiftora.workflows.predict.recording import Pause
from shiftora.workflows.predict.reverts import reason_of
from shiftora.workflows.predict.simulators.scenario import Run

_ORDINARY = re.compile(r"(eth|net|web3|debug|trace|txpool|ots)_\w+")
_SENDING = re.compile(r"eth_send(Unsigned)?Transaction(Sync)?")
_TRYING = re.compile(r"eth_(call|estimateGas|createAccessList|fillTransaction)|debug_traceCall")
_SIGNING = re.compile(r"eth_(sendRaw|sign)\w*|personal_\w+")
_CHEAT = re.compile(r"(anvil|hardhat|evm|ganache|tenderly)_(\w+)")
_MINES, _WARPS, _FUNDS = "mined blocks", "moved the clock", "set a balance"
_TOLERATED_CHEATS = {
    **dict.fromkeys(("mine", "mine_detailed"), _MINES),
    **dict.fromkeys(("increaseTime", "setTime", "setNextBlockTimestamp"), _WARPS),
    "setBlockTimestampInterval": _WARPS,
    "setNextBlockPrevRandao": "chose a block's randomness",
    **dict.fromkeys(("setBalance", "addBalance"), _FUNDS),
}
"""None changes what a contract stores, or where one is put, but each shows the script a fiction."""
_FRAMEWORKS_CHEAT = re.compile(
    r"impersonateAccount|stopImpersonatingAccount|autoImpersonateAccount|snapshot|revert"
    r"|getAutomine|nodeInfo|metadata|setNextBlockBaseFeePerGas|removeBlockTimestampInterval"
    r"|setMinGasPrice|setLoggingEnabled"
)
"""Frameworks use these by themselves."""
_SECONDS_FOR_AN_EARLIER_NONCE = 2


class ScriptStep(NamedTuple):
    step: Step
    run: Run
    pause: Pause


class Recorder:
    def __init__(self, fork: Fork, sender: str) -> None:
        self._fork, self._sender, self._turn = fork, sender, threading.Condition()
        self._pays_fees = not is_contract(fork.relay.code(sender))
        self._hashes: set[str] = set()
        self._at_snapshot: dict[int, tuple[int, bool]] = {}
        self._warped = False
        """Whether the script has moved the clock since its last step."""
        self.first_block = Header.from_json(fork.ask("eth_getBlockByNumber", "latest", False))
        self.recorded: list[ScriptStep] = []
        self.cautions: dict[str, str] = {}
        self.problem: str | None = None
        self.node_fault: ShiftoraError | None = None

    def answer(self, method: str, params: list[Any]) -> Json:
        with self._turn:
            try:
                return self._answer(method, params)
            except ShiftoraError as fault:
                self.node_fault = self.node_fault or fault
                return error("the fork could not read from the chain")

    def _answer(self, method: str, params: list[Any]) -> Json:
        if method in ("eth_accounts", "eth_requestAccounts"):
            return {"result": [self._sender]}
        if _SENDING.fullmatch(method):
            return self._send(params[0], wants_receipt=method.endswith("Sync"))
        if _SIGNING.fullmatch(method):
            return self._refuse(
                f"signs with a key ({method}), and a preview has none; "
                "let it send unsigned transactions from the account in ETH_FROM"
            )
        if cheat := _CHEAT.fullmatch(method):
            return self._cheat(method, cheat[2], params)
        if not _ORDINARY.fullmatch(method):
            return error("Method not found", METHOD_NOT_FOUND)
        if _TRYING.fullmatch(method) and str(params[0].get("from")).lower() == self._sender.lower():
            return self._on_credit(method, params)
        looks_up = method in ("eth_getTransactionReceipt", "eth_getTransactionByHash")
        if looks_up and params[0].lower() not in self._hashes:
            self._fork.relay.wanted_transactions.add(params[0].lower())
        return self._forward(method, params)

    def _cheat(self, method: str, name: str, params: list[Any]) -> Json:
        if not (name in _TOLERATED_CHEATS or _FRAMEWORKS_CHEAT.fullmatch(name)):
            return self._refuse(f"uses the cheat code {method}, which no real chain has")
        answer = self._forward(method, params)
        if "error" in answer:
            return answer
        if name == "snapshot":
            self._at_snapshot[quantity(answer["result"])] = len(self.recorded), self._warped
        elif name == "revert" and answer["result"]:
            count, self._warped = self._at_snapshot[_number(params[0])]
            del self.recorded[count:]
        elif did := _TOLERATED_CHEATS.get(name):
            # evm_mine may be given a time, and anvil_mine the seconds between its blocks.
            timed = did == _MINES and any(params[0 if method.startswith("evm_") else 1 :])
            self._warped |= did == _WARPS or timed
            caution = f"the script {did} on its fork ({method}), which a release cannot do"
            self.cautions.setdefault(did, f"{caution}, so what it read after that may be untrue")
        return answer

    def _send(self, request: Json, wants_receipt: bool) -> Json:
        account = checksummed(request.get("from") or self._sender)
        if account == self._sender and request.get("nonce") is not None:
            nonce = _number(request["nonce"])
            if nonce != (expected := self._wait_for_nonce(nonce)):  # it would never be mined
                return error(f"the nonce is {nonce}, but the next one is {expected}")
        number = len(self.recorded) + 1
        if account != self._sender:
            return self._refuse(
                f"sends transaction {number} as {account}, but a release has one sender, "
                f"{self._sender}; the script finds it in ETH_FROM"
            )
        if number > MAX_STEPS:
            return self._refuse(f"sends more than {MAX_STEPS:,} transactions; split the release")
        if request.get("authorizationList") or request.get("blobVersionedHashes"):
            return self._refuse(f"puts blobs or authorizations in transaction {number}")
        answer = self._on_credit("eth_sendTransactionSync", [request | {"from": account}])
        if "error" in answer:
            return answer
        hash_, recorded = answer["result"]["transactionHash"], self._recorded(answer["result"])
        if failure := recorded.run.failure:
            return self._refuse(f"sent transaction {number}, which reverted: {reason_of(failure)}")
        self.recorded.append(recorded)
        self._hashes.add(hash_)
        self._warped = False
        self._turn.notify_all()
        return answer if wants_receipt else {"result": hash_}

    def _wait_for_nonce(self, nonce: int) -> int:
        """The sender's next nonce. forge sends several transactions at once, in any order."""
        while True:
            count = len(self.recorded)
            expected = quantity(self._fork.ask("eth_getTransactionCount", self._sender, "latest"))
            if expected >= nonce:
                return expected
            self._turn.wait(_SECONDS_FOR_AN_EARLIER_NONCE)
            if len(self.recorded) == count:
                return expected

    def _recorded(self, receipt: Json) -> ScriptStep:
        hash_ = receipt["transactionHash"]
        mined, block, *traced = self._fork.results(
            [
                ("eth_getTransactionByHash", [hash_]),
                ("eth_getBlockByNumber", [receipt["blockNumber"], False]),
                ("debug_traceTransaction", [hash_, traces.CALLS_AND_LOGS]),
                ("debug_traceTransaction", [hash_, traces.CHANGES]),
            ]
        )
        to = checksummed(mined["to"]) if mined.get("to") else None
        step = Step(to, quantity(mined["value"]), decode_hex(mined["input"]))
        when = BlockTime.of(Header.from_json(block))
        last = self.recorded[-1].run.when if self.recorded else BlockTime.of(self.first_block)
        seconds = when.timestamp - last.timestamp if self._warped else 0
        pause = Pause(when.number - last.number - 1, seconds)
        return ScriptStep(step, Run.of(when, Trace.from_json(*traced)), pause)

    def _on_credit(self, method: str, params: list[Any]) -> Json:
        """The sender is lent what it lacks for this one request, so no read of its balance lies.

        The preview says what it lacks.
        """
        sends = bool(_SENDING.fullmatch(method))
        answer, balance, lent = self._forward(method, params), 0, 0
        if "error" in answer:
            balance = self._balance()
            if lent := max(self._cost(params[0]) - balance, 0):
                self._set_balance(balance + lent)
                answer = self._forward(method, params)
        receipt, refund = answer.get("result") if sends else None, 0
        if receipt and not self._pays_fees:
            refund = quantity(receipt["gasUsed"]) * quantity(receipt["effectiveGasPrice"])
        if lent or refund:
            self._set_balance(max(self._balance() + refund - lent, 0) if receipt else balance)
        return answer

    def _cost(self, request: Json) -> int:
        """The most that a node may want the sender to hold."""
        gas = request.get("gas") or self.first_block.raw["gasLimit"]
        offered = _number(request.get("maxFeePerGas") or request.get("gasPrice") or 0)
        price = offered or 2 * quantity(self._fork.ask("eth_gasPrice"))
        return _number(request.get("value") or 0) + _number(gas) * price

    def _balance(self) -> int:
        return quantity(self._fork.ask("eth_getBalance", self._sender, "latest"))

    def _set_balance(self, wei: int) -> None:
        self._fork.ask("anvil_setBalance", self._sender, hex(wei))

    def _forward(self, method: str, params: list[Any]) -> Json:
        return self._fork.answers([(method, params)])[0]

    def _refuse(self, problem: str) -> Json:
        self.problem = self.problem or problem
        return error(f"Shiftora stopped the script, as it {problem}")


def _number(value: str | int) -> int:
    """Scripts give quantities as JSON numbers too."""
    return int(str(value), 0)
