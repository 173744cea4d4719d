"""Blocks in formats that anvil does not make: Amsterdam's, Arbitrum's, and one that is unknown."""

import json
from pathlib import Path

import pytest
import rlp
from eth_utils import decode_hex, encode_hex, keccak
from trie import HexaryTrie

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from shiftora.evidence import encoding, inclusion
from tests.support.cli import shiftora
from tests.support.forging import failing, forge
from tests.support.hardhat import hardhat
from tests.support.network import PUZZLE
from tests.support.proxy import result


def test_whole_job_runs_on_amsterdam_with_a_development_account():
    with hardhat() as url:

        def run(*args):
            done = shiftora(*args, "--rpc", url, "--json")
            assert done.status == 0, done.err
            return done.json

        me = DEVELOPMENT_ACCOUNTS[0].address
        digest = run("preview", "--sender", me, "--out", "preview.json")["digest"]
        run("deploy", "preview.json", "--authorize", digest, "--out", "manifest.json")
        deployment = "--deployment", "manifest.json"
        for write in (("tiles", "reset"), ("sudoku", "start", PUZZLE)):
            outcome = run(*write, *deployment, "--yes")
            assert (outcome["verdict"], outcome["inclusion"]) == ("matched", "proven")
        header = json.loads(Path(outcome["record"]).read_text())["header"]
        assert {"blockAccessListHash", "slotNumber"} < header.keys()
        assert run("verify", outcome["record"], *deployment, "--strict")["verdict"] == "matched"
        assert len(run("history", me, *deployment)["events"]) == 2


CHAIN, A, B, C, ID = 42161, b"\xaa" * 20, b"\xbb" * 20, b"\xcc" * 20, b"\x1d" * 32
CALL = {"maxFeePerGas": 11, "gas": 12, "to": B, "value": 13, "input": b"\x14"}
FROM_L1 = {"chainId": CHAIN, "requestId": ID, "from": A}
# In the order of the structs in Nitro's core/types/arb_types.go, under their JSON-RPC names.
ARBITRUM = {
    0x6A: {"chainId": CHAIN, "input": b"\x6b\xf6"},
    0x64: FROM_L1 | {"to": B, "value": 13},
    0x65: {"chainId": CHAIN, "from": A, "nonce": 10} | CALL,
    0x66: FROM_L1 | CALL | {"to": None},
    0x68: {"chainId": CHAIN, "nonce": 10, "from": A}
    | CALL
    | {"ticketId": ID, "refundTo": C, "maxRefund": 15, "submissionFeeRefund": 16},
    0x69: FROM_L1
    | {"l1BaseFee": 9, "depositValue": 10, "maxFeePerGas": 11, "gas": 12, "retryTo": None}
    | {"retryValue": 13, "beneficiary": B, "maxSubmissionFee": 15, "refundTo": C}
    | {"retryData": b"\x14"},
}


def root(values):
    trie = HexaryTrie({})
    for index, value in enumerate(values):
        trie[rlp.encode(index)] = value
    return encode_hex(trie.root_hash)


@pytest.mark.parametrize("kind", ARBITRUM, ids=hex)
def test_transaction_that_follows_one_of_arbitrums_own_is_proven(playing, kind):
    block = playing.rpc("eth_getBlockByNumber", "latest", True)
    (ours,), (receipt,) = block["transactions"], playing.rpc("eth_getBlockReceipts", "latest")
    fields = {key: value for key, value in ARBITRUM[kind].items() if value is not None}
    system = {k: hex(v) if isinstance(v, int) else encode_hex(v) for k, v in fields.items()}
    system = {"type": hex(kind), "v": "0x0", "r": "0x0", "s": "0x0", "gasPrice": "0x0"} | system
    outcome = {"type": hex(kind), "status": "0x1", "cumulativeGasUsed": "0x0", "logs": []}
    outcome |= {"logsBloom": encode_hex(bytes(256)), "gasUsedForL1": "0x0"}
    raw = bytes([kind]) + rlp.encode([value or b"" for value in ARBITRUM[kind].values()])
    raw_outcome = bytes([kind]) + rlp.encode([1, 0, bytes(256), []])
    block |= {
        "transactions": [system, ours],
        "transactionsRoot": root([raw, encoding.encode_transaction(ours)]),
        "receiptsRoot": root([raw_outcome, encoding.encode_receipt(receipt)]),
        "l1BlockNumber": "0x7",
    }
    prague = encoding.HEADERS[-2]
    items = encoding.pack(prague, encoding.tidy(prague, block), "header")
    block["hash"] = encode_hex(keccak(rlp.encode(items)))
    receipt["transactionIndex"] = "0x1"

    proofs = inclusion.prove(block, [outcome, receipt], 1)

    assert raw_outcome in decode_hex(proofs["previous_receipt"][-1])
    assert "l1BlockNumber" not in inclusion.header_of(block)


def test_record_keeps_the_header_fields_that_it_cannot_hash(playing):
    def later_fork(extra):
        def block(_params, forward):
            return result(forward()["result"] | {"extraData": "0x01"} | extra)

        playing.proxy.on("eth_getBlockByNumber", block)

    later_fork({"witnessRoot": "0xAB", "note": "see http://node.example/key"})
    outcome = playing.write("tiles", "slide", 7).json
    record = Path(outcome["record"])
    header = json.loads(record.read_text())["header"]
    assert (outcome["inclusion"], header["witnessRoot"]) == ("not proven", "0xab")
    assert not header.keys() & {"note", "size", "transactions"}
    assert failing(playing.run("verify", record)) == {"inclusion": "not checked"}

    later_fork({})
    assert failing(playing.run("verify", record))["canonical"] == "not checked"
    later_fork({"witnessRoot": "0xab"})
    forged = playing.run("verify", forge(record, header__witnessRoot="0xac"))
    assert (forged.status, failing(forged)["canonical"]) == (1, "failed")
