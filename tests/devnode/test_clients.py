"""Real clients play the packaged contracts over HTTP."""

import json
import subprocess

import pytest
from web3 import Web3
from web3.exceptions import ContractLogicError

from shiftora.builds.registry import current_build
from shiftora.jsonrpc.server import listen
from tests.devnode.traffic import DEV0, DEV1, STRANGER
from tests.support.programs import foundry

SLIDE = "slide(uint8,uint64,uint32)"


@pytest.fixture
def url(chain):
    with listen(chain.handle, 0) as port:
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def cast(url, tmp_path):
    def run(command, *args, status=0):
        line = [foundry("cast"), command, "--rpc-url", url, *args]
        done = subprocess.run(line, capture_output=True, text=True, timeout=120, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return (done.stderr if status else done.stdout).strip()

    return run


def test_cast_deploys_plays_and_reads_back(cast):
    def send(*args):
        return json.loads(cast("send", "--json", *args))

    signer = ("--private-key", DEV0.key)
    tiles = send(*signer, "--create", current_build("ShiftoraTiles").init_code.hex())[
        "contractAddress"
    ]
    send(*signer, "--legacy", tiles, "reset()")
    slid = send("--unlocked", "--from", DEV0.address, tiles, SLIDE, "7", "1", "0")

    state = cast("call", tiles, "puzzles(address)(uint64,uint32)", DEV0.address)
    assert state.split() == ["1", "1"]
    assert json.loads(cast("receipt", "--json", slid["transactionHash"]))["status"] == "0x1"
    assert len(json.loads(cast("logs", "--json", "--from-block", "0", "--address", tiles))) == 2
    assert json.loads(cast("block", "--json", "--full"))["hash"] == slid["blockHash"]
    assert cast("balance", "--ether", DEV1.address) == "10000.000000000000000000"
    assert "tiles: stale state" in cast("send", *signer, tiles, SLIDE, "8", "1", "0", status=1)


def test_cast_delegates_an_account(cast):
    cast("send", "--private-key", DEV1.key, "--auth", STRANGER, DEV0.address)
    assert cast("code", DEV1.address) == "0xef0100" + STRANGER[2:]


def test_web3_deploys_plays_and_reads_back(url):
    web3 = Web3(Web3.HTTPProvider(url))
    assert web3.is_connected()
    web3.eth.default_account = web3.eth.accounts[0]
    built = current_build("ShiftoraTiles")
    factory = web3.eth.contract(abi=built.abi, bytecode=built.init_code)
    deployed = web3.eth.wait_for_transaction_receipt(factory.constructor().transact())
    tiles = factory(deployed.contractAddress)
    tiles.functions.reset().transact()
    slide = tiles.functions.slide(7, 1, 0).build_transaction({"nonce": 2})
    web3.eth.send_raw_transaction(
        web3.eth.account.sign_transaction(slide, DEV0.key).raw_transaction
    )

    (event,) = tiles.events.Slid.get_logs(from_block=0)
    assert (event.args.account, event.args.cell) == (DEV0.address, 7)
    assert tiles.functions.puzzles(DEV0.address).call()[:2] == (1, 1)
    assert tiles.functions.puzzles(DEV0.address).call(block_identifier=2)[:2] == (1, 0)
    assert web3.eth.get_block("latest", True).transactions[0].hash == event.transactionHash
    assert web3.eth.fee_history(2, "latest", [50]).oldestBlock == 2
    with pytest.raises(ContractLogicError, match="tiles: stale state"):
        tiles.functions.slide(8, 1, 0).transact()
