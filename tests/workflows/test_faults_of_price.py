"""Gas, fees and balances that move, and chains that charge in other ways."""

import json

import pytest
import vyper

from shiftora.evidence.cost import ether
from shiftora.rpc.fees import ORACLE
from tests.support.network import GWEI, WALLET, edit, network
from tests.support.programs import npm_package
from tests.support.proxy import error, result

SLIDE = ("tiles", "slide", 7)
L1_BLOCK = "0x4200000000000000000000000000000000000015"


def refused(net, review):
    run = net.write("submit", review)
    assert (run.status, net.broadcasts) == (1, [])
    return run.err


def test_estimate_that_outgrew_the_gas_limit_is_refused(playing):
    review = playing.review(*SLIDE)
    playing.proxy.on("eth_estimateGas", lambda *_: result(hex(90_000)))
    assert "estimates 90,000 gas, above the approved gas limit of" in refused(playing, review)


@pytest.mark.parametrize("mined", [True, False])
def test_base_fee_above_the_cap_is_refused_with_both_figures(playing, mined):
    review = playing.review(*SLIDE, "--max-fee", "2.5")
    playing.rpc("anvil_setNextBlockBaseFeePerGas", hex(40 * GWEI))
    if mined:
        playing.mine()
    assert "base fee is 40 gwei, above the fee cap of 2.5 gwei" in refused(playing, review)


def test_base_fee_that_rose_within_the_cap_is_signed_at_the_reviewed_cap(playing):
    review = playing.review(*SLIDE, "--max-fee", "41")
    playing.rpc("anvil_setNextBlockBaseFeePerGas", hex(40 * GWEI))
    run = playing.write("submit", review)
    assert (run.json["verdict"], run.json["differences"]) == ("matched", [])


def worst_cost(review):
    fields = json.loads(review.read_text())
    return fields["gas_limit"] * int(fields["fee_cap"]["max_fee_per_gas"])


def test_balance_one_wei_short_is_refused_and_an_exact_one_is_enough(playing):
    review = playing.review(*SLIDE)
    playing.rpc("anvil_setBalance", WALLET.address, hex(worst_cost(review) - 1))
    assert "add at least 0.000000000000000001 ETH" in refused(playing, review)
    playing.rpc("anvil_setBalance", WALLET.address, hex(worst_cost(review)))
    assert playing.write("submit", review).status == 0


def test_other_chains_extra_fees_are_stated_as_not_checked(playing):
    assert "other fees  not checked" in playing.write(*SLIDE).err


@pytest.fixture
def op_stack(tmp_path):
    """anvil in OP mode, with Optimism's own oracle: 40 gwei on L1, a scalar of 1."""
    files = {
        ORACLE: "forge-artifacts/GasPriceOracle.sol/GasPriceOracle.json",
        L1_BLOCK: "forge-artifacts/L1Block.sol/L1Block.json",
    }
    package = npm_package("@eth-optimism/contracts-bedrock", "0.17.3", *files.values())
    with network(tmp_path, "--optimism", "--hardfork", "holocene") as net:
        for address, file in files.items():
            code = json.loads((package / file).read_text())["deployedBytecode"]["object"]
            net.rpc("anvil_setCode", address, code)
        for slot, value in {1: 40 * GWEI, 6: 10**6}.items():
            net.rpc("anvil_setStorageAt", L1_BLOCK, hex(slot), f"0x{value:064x}")
        net.deploy()
        net.call("tiles", "reset")
        yield net


def test_l1_data_fee_is_shown_and_counted_in_the_balance(op_stack):
    review = op_stack.review(*SLIDE)
    assert op_stack.proxy.round_trips == 3
    fee = int(json.loads(review.read_text())["rollup_fees"]["l1_data_fee"])
    assert 1_500 * 40 * GWEI < fee < 3_000 * 40 * GWEI  # some 160 bytes and a signature
    op_stack.rpc("anvil_setBalance", WALLET.address, hex(worst_cost(review) + fee - 1))
    said = refused(op_stack, review)
    assert f"L1 data fee {ether(fee)}" in said
    assert "add at least 0.000000000000000001 ETH" in said
    preview = json.loads((op_stack.folder / "preview.json").read_text())
    assert int(preview["contracts"]["Sudoku"]["rollup_fees"]["l1_data_fee"]) > 20 * fee


ISTHMUS_ORACLE = """
@external
@pure
def getL1Fee(transaction: Bytes[1000]) -> uint256:
    return 7

@external
@pure
def getOperatorFee(used: uint256) -> uint256:
    return used * 2_500_000 // 10**6 + 500
"""


def test_operator_fee_is_priced_at_the_gas_limit(playing):
    code = vyper.compile_code(ISTHMUS_ORACLE, output_formats=["bytecode_runtime"])
    playing.rpc("anvil_setCode", ORACLE, code["bytecode_runtime"])
    review = json.loads(playing.review(*SLIDE).read_text())
    operator_fee = review["gas_limit"] * 5 // 2 + 500
    assert review["rollup_fees"] == {"l1_data_fee": "7", "operator_fee": str(operator_fee)}


def test_oracle_that_gives_no_quote_stops_the_review(playing):
    playing.rpc("anvil_setCode", ORACLE, "0x5f5ffd")
    assert (playing.write(*SLIDE).status, playing.broadcasts) == (1, [])


def test_chain_with_no_base_fee_gets_legacy_transactions(bare):
    def block(_, forward):
        return result(forward()["result"] | {"baseFeePerGas": None})

    bare.proxy.on("eth_getBlockByNumber", block)
    for method in ("eth_feeHistory", "eth_maxPriorityFeePerGas"):
        bare.proxy.on(method, lambda *_: error("method not found", -32601))
    bare.deploy()
    run = bare.write("tiles", "reset")
    assert (run.json["verdict"], run.json["differences"]) == ("matched", [])
    sent = bare.rpc("eth_getTransactionByHash", run.json["transaction_hash"])
    assert (sent["type"], sent["chainId"]) == ("0x0", hex(31337))

    review = bare.review(*SLIDE)
    edit(review, fee_cap={"max_fee_per_gas": "1", "max_priority_fee_per_gas": None})
    bare.proxy.requests.clear()
    assert "the gas price is" in refused(bare, review)
