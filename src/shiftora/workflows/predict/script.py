"""Running a user's deploy script on a private fork, to learn which steps it would send."""

import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Collection, Mapping
from typing import IO, Any

from eth_utils.hexadecimal import decode_hex

from shiftora.errors import BadInput, Refused, ShiftoraError
from shiftora.evidence.document import checksummed
from shiftora.evidence.facts import Json, quantity
from shiftora.evidence.plan import MAX_STEPS, Step
from shiftora.jsonrpc import error
from shiftora.jsonrpc.server import serving
from shiftora.loopback import HOST
from shiftora.processes import supervised
from shiftora.rpc import calls
from shiftora.rpc.node import Node
from shiftora.rpc.relay import Relay
from shiftora.text import plain, without_urls
from shiftora.workflows.predict.forking import Fork, forked
from shiftora.workflows.predict.recording import Recording
from shiftora.workflows.predict.reverts import reason_of
from shiftora.workflows.predict.simulators.scenario import Failure

MAX_OUTPUT_BYTES = 64 * 2**20

_FLAGS = "--auto-impersonate", "--prune-history", "32"  # each old state is a whole copy
_SPARE_ETHER = 10**24
"""The preview says what the sender lacks, so its script need not fail for want of it."""
_SHOWN_LINES, _SHOWN_BYTES = 12, 1_500
_ORDINARY = re.compile(r"(eth|net|web3|debug|trace|txpool|ots)_\w+")
_SENDING = re.compile(r"eth_send(Unsigned)?Transaction(Sync)?")
_SIGNING = re.compile(r"eth_(sendRaw|sign)\w*|personal_\w+")
_HARMLESS_CHEAT = re.compile(
    r"(anvil|hardhat|evm)_(impersonateAccount|stopImpersonatingAccount|autoImpersonateAccount"
    r"|setBalance|snapshot|revert|mine|getAutomine|nodeInfo|metadata|increaseTime|setTime"
    r"|setNextBlock\w+|(set|remove)BlockTimestampInterval|setMinGasPrice|setLoggingEnabled)"
)
"""Frameworks use these by themselves. None changes what a contract holds, or where one is put."""
_CHEAT = re.compile(r"(anvil|hardhat|evm|ganache|tenderly)_\w+")


def steps_from_script(
    node: Node, sender: str, command: str, timeout: float, passed_on: Collection[str] = ()
) -> Recording:
    """Nothing else is taken from this run. `command` is a line for the shell, and `passed_on` names
    secrets of the environment that it may have."""
    if not command.strip():
        raise BadInput("--run needs a command, such as 'python deploy.py'")
    chain_id, head = node.reader().batch(calls.chain_id(), calls.head())
    relay = Relay(node, chain_id, head.number, blocks_to_mine=MAX_STEPS)
    with forked(relay, *_FLAGS) as fork, tempfile.TemporaryFile() as output:
        recorder = _Recorder(fork, sender)
        with (
            serving(recorder.answer, secret=False) as url,  # Ape takes no path
            supervised(
                ["/bin/sh", "-c", command],
                env=_environment(node, url, sender),
                stdout=output,
                stderr=subprocess.STDOUT,
            ) as script,
        ):
            problem = _wait(script, recorder, output, timeout)
        if recorder.node_fault:
            raise recorder.node_fault
        if problem:
            raise _with_output(problem, output, node)
        return Recording(recorder.steps)


class _Recorder:
    """Stands between the script and the fork, and keeps each transaction that passes."""

    def __init__(self, fork: Fork, sender: str) -> None:
        self._fork, self._sender, self._turn = fork, sender, threading.Lock()
        self._hashes: set[str] = set()
        self._steps_at_snapshot: dict[int, int] = {}
        self.steps: list[Step] = []
        self.problem: str | None = None
        self.node_fault: ShiftoraError | None = None
        balance = quantity(fork.ask("eth_getBalance", sender, "latest"))
        fork.ask("anvil_setBalance", sender, hex(balance + _SPARE_ETHER))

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
        if not (_ORDINARY.fullmatch(method) or _HARMLESS_CHEAT.fullmatch(method)):
            if _CHEAT.fullmatch(method):
                return self._refuse(f"uses the cheat code {method}, which no real chain has")
            return error("Method not found", -32601)
        looks_up = method in ("eth_getTransactionReceipt", "eth_getTransactionByHash")
        if looks_up and params[0].lower() not in self._hashes:
            self._fork.relay.wanted_transactions.add(params[0].lower())
        (answer,) = self._fork.answers([(method, params)])
        if method.endswith("_snapshot") and "result" in answer:
            self._steps_at_snapshot[quantity(answer["result"])] = len(self.steps)
        if method.endswith("_revert") and answer.get("result"):
            del self.steps[self._steps_at_snapshot[int(str(params[0]), 0)] :]
        return answer

    def _send(self, request: Json, wants_receipt: bool) -> Json:
        number, account = len(self.steps) + 1, checksummed(request.get("from") or self._sender)
        if account != self._sender:
            return self._refuse(
                f"sends transaction {number} as {account}, but a release has one sender, "
                f"{self._sender}; the script finds it in ETH_FROM"
            )
        if number > MAX_STEPS:
            return self._refuse(f"sends more than {MAX_STEPS:,} transactions; split the release")
        if request.get("authorizationList") or request.get("blobVersionedHashes"):
            return self._refuse(f"puts blobs or authorizations in transaction {number}")
        if request.get("nonce") is not None:  # with a later one, it would never be mined
            expected = self._fork.ask("eth_getTransactionCount", account, "latest")
            if (nonce := int(str(request["nonce"]), 0)) != quantity(expected):
                return error(f"the nonce is {nonce}, but the next one is {quantity(expected)}")
        (answer,) = self._fork.answers([("eth_sendTransactionSync", [request | {"from": account}])])
        if "error" in answer:
            return answer
        hash_ = answer["result"]["transactionHash"]
        if quantity(answer["result"]["status"]) != 1:
            trace = self._fork.ask("debug_traceTransaction", hash_, {"tracer": "callTracer"})
            failure = Failure(decode_hex(trace.get("output") or "0x"), trace.get("error", ""))
            return self._refuse(f"sent transaction {number}, which reverted: {reason_of(failure)}")
        mined = self._fork.ask("eth_getTransactionByHash", hash_)
        to = checksummed(mined["to"]) if mined.get("to") else None
        self.steps.append(Step(to, quantity(mined["value"]), decode_hex(mined["input"])))
        self._hashes.add(hash_)
        return answer if wants_receipt else {"result": hash_}

    def _refuse(self, problem: str) -> Json:
        self.problem = self.problem or problem
        return error(f"Shiftora stopped the script, as it {problem}")


def _wait(
    script: "subprocess.Popen[bytes]", recorder: _Recorder, output: IO[bytes], timeout: float
) -> str | None:
    """What was wrong with the script, if anything."""
    deadline = time.monotonic() + timeout
    while script.poll() is None and not (recorder.problem or recorder.node_fault):
        if time.monotonic() > deadline:
            return f"did not finish within {timeout:g} seconds"
        if os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES:
            return f"printed more than {MAX_OUTPUT_BYTES // 2**20} MiB"
        time.sleep(0.01)
    if recorder.problem or recorder.node_fault:
        return recorder.problem
    if script.returncode:
        return f"failed with exit status {script.returncode}"
    if not recorder.steps:
        return "sent no transaction to the node in ETH_RPC_URL, so there is nothing to preview"
    return None


def _environment(node: Node, url: str, sender: str) -> Mapping[str, str]:
    kept = {name: value for name, value in os.environ.items() if not node.is_named_in(value)}
    kept.pop("SHIFTORA_RPC", None)
    direct = ",".join(filter(None, [kept.get("no_proxy") or kept.get("NO_PROXY"), HOST]))
    return kept | {
        "ETH_RPC_URL": url,
        "APE_FOUNDRY_HOST": url,
        "ETH_FROM": sender,
        # Ape would otherwise know a development account's key, and sign with it.
        "APE_TEST_MNEMONIC": " ".join([*["abandon"] * 11, "about"]),
        "NO_PROXY": direct,
        "no_proxy": direct,
        "PYTHONUNBUFFERED": "1",  # or a script that hangs would seem to have printed nothing
    }


def _with_output(problem: str, output: IO[bytes], node: Node) -> Refused:
    output.seek(max(os.fstat(output.fileno()).st_size - 2**16, 0))
    text = node.redact(without_urls(output.read().decode(errors="replace")))[-_SHOWN_BYTES:]
    uncoloured = re.sub(r"\x1b\[[0-9;]*m", "", text)
    lines = [plain(line.strip()) for line in uncoloured.splitlines() if line.strip()]
    lines = lines[-_SHOWN_LINES:]
    ending = f"Its output ended: {' | '.join(lines)}" if lines else "It printed nothing."
    return Refused(f"the script {problem}. {ending}", output=lines)
