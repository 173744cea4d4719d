"""Gas, fees and balances that move, and chains that charge in other ways."""

import json

import pytest
import vyper

from shiftora.evidence.cost import ether
from shiftora.rpc.fees import OP_ORACLE, SCROLL_ORACLE, FeeChoice, Market, going_tip
from tests.support.forging import step_in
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
    return step_in(review)["gas_limit"] * int(fields["fee_cap"]["max_fee_per_gas"])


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
        OP_ORACLE: "forge-artifacts/GasPriceOracle.sol/GasPriceOracle.json",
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
    fee = int(step_in(review)["rollup_fees"]["l1_data_fee"])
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
    playing.rpc("anvil_setCode", OP_ORACLE, code["bytecode_runtime"])
    step = step_in(playing.review(*SLIDE))
    operator_fee = step["gas_limit"] * 5 // 2 + 500
    assert step["rollup_fees"] == {"l1_data_fee": "7", "operator_fee": str(operator_fee)}


# Scroll's own oracle, too, charges a fixed price for each byte of the signed transaction.
BY_THE_BYTE = """
@external
@pure
def getL1Fee(transaction: Bytes[1000]) -> uint256:
    return len(transaction) * 10**9
"""


def test_scrolls_l1_fee_is_quoted_for_a_transaction_as_long_as_the_signed_one(playing):
    code = vyper.compile_code(BY_THE_BYTE, output_formats=["bytecode_runtime"])
    playing.set_code(SCROLL_ORACLE, code["bytecode_runtime"])
    review = playing.review(*SLIDE)
    fees = step_in(review)["rollup_fees"]
    assert playing.write("submit", review).status == 0
    signed_size = len(playing.broadcasts[0]) // 2 - 1
    assert signed_size <= int(fees["l1_data_fee"]) // GWEI <= signed_size + 30
    assert fees["operator_fee"] == "0"


def test_on_linea_the_tip_is_what_the_node_asks_for_that_very_transaction(tmp_path):
    def a_gwei_a_byte(params, _):
        tip = len(params[0]["data"]) // 2 - 1
        return result({"baseFeePerGas": "0x7", "priorityFeePerGas": hex(tip * GWEI)})

    def tip_in(file):
        return int(json.loads(file.read_text())["fee_cap"]["max_priority_fee_per_gas"])

    with network(tmp_path, "--chain-id", "59144") as linea:
        linea.proxy.on("linea_estimateGas", a_gwei_a_byte)
        for method in ("eth_gasPrice", "eth_maxPriorityFeePerGas"):
            linea.proxy.on(method, lambda *_: result(hex(GWEI)))
        linea.deploy()
        preview = tmp_path / "preview.json"
        largest = json.loads(preview.read_text())["contracts"]["Sudoku"]["init_code_size"]
        assert tip_in(preview) == largest * GWEI
        assert tip_in(linea.review("tiles", "reset")) == 4 * GWEI
        linea.stop_mining()
        linea.write("tiles", "reset", "--timeout", 0)
        linea.proxy.on("linea_estimateGas", lambda *_: result({"priorityFeePerGas": hex(9 * GWEI)}))
        faster = linea.write("speed-up", "--timeout", 0).json["transaction_hash"]
        sent = linea.rpc("eth_getTransactionByHash", faster)
        assert sent["maxPriorityFeePerGas"] == hex(9 * GWEI)
        linea.resume_mining()
        linea.proxy.on("linea_estimateGas", lambda *_: error("method not found", -32601))
        assert tip_in(linea.review(*SLIDE)) < 2 * GWEI


def test_oracle_that_gives_no_quote_stops_the_review(playing):
    playing.rpc("anvil_setCode", OP_ORACLE, "0x5f5ffd")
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
    cap = {"max_fee_per_gas": "1", "max_priority_fee_per_gas": None}
    edit(review, fee_cap=cap, worst_cost=str(step_in(review)["gas_limit"]))
    bare.proxy.requests.clear()
    assert "the gas price is" in refused(bare, review)


def fee_cap(net, *flags):
    fields = json.loads(net.review(*SLIDE, *flags).read_text())["fee_cap"]
    return int(fields["max_fee_per_gas"]), int(fields["max_priority_fee_per_gas"])


def test_chosen_tip_is_the_one_that_is_mined(playing):
    run = playing.write(*SLIDE, "--tip", "25")
    sent = playing.rpc("eth_getTransactionByHash", run.json["transaction_hash"])
    assert int(sent["maxPriorityFeePerGas"], 16) == 25 * GWEI < int(sent["maxFeePerGas"], 16)


@pytest.mark.parametrize("base_fee", [0, 8 * GWEI])
def test_default_tip_meets_a_minimum_that_only_the_gas_price_shows(playing, base_fee):
    playing.rpc("anvil_setNextBlockBaseFeePerGas", hex(base_fee))
    playing.mine()
    playing.proxy.on("eth_gasPrice", lambda *_: result(hex(base_fee + 25 * GWEI)))
    most, tip = fee_cap(playing)
    assert 25 * GWEI <= tip <= 26 * GWEI
    assert most == 2 * base_fee + tip


@pytest.mark.parametrize(
    ("gas_price", "suggested", "tip"),
    [(82, 2, 2), (92, 2, 2), (105, 2, 25), (105, None, 25), (50, 2, 2), (50, None, 0)],
)
def test_going_tip_is_raised_only_where_the_nodes_figures_disagree(gas_price, suggested, tip):
    assert going_tip(gas_price, suggested, [80, 90]) == tip


def test_amount_is_understood_with_its_unit(playing):
    for typed in ("7.5gwei", " 7.5 Gwei ", "7500000000wei", "7.5e9 wei"):
        assert fee_cap(playing, "--max-fee", typed, "--tip", "2GWEI") == (7.5 * GWEI, 2 * GWEI)


@pytest.mark.parametrize("flag", ["--max-fee", "--tip"])
def test_wei_typed_for_gwei_is_refused_as_that(playing, flag):
    run = playing.write(*SLIDE, flag, "1500000000")
    assert (run.status, playing.broadcasts) == (2, [])
    assert f"{flag} counts in gwei, so that is 1.5 ETH for each unit of gas" in run.err
    assert "write 1500000000wei" in run.err


def warnings(base_fee, going, **chosen):
    market = Market(base_fee and base_fee * GWEI, 20 * GWEI, going * GWEI)
    choice = FeeChoice(**{name: amount * GWEI for name, amount in chosen.items()})
    return " | ".join(market.warnings(market.cap(choice), choice))


@pytest.mark.parametrize(
    ("base_fee", "going", "chosen", "said"),
    [
        (10, 25, {"max_fee": 30}, "cuts the tip from 25 gwei to 20 gwei"),
        (0, 25, {"max_fee": 3}, "cuts the tip from 25 gwei to 3 gwei"),
        (0, 1, {"max_fee": 3, "tip": 9}, "cuts the tip from 9 gwei to 3 gwei"),
        (10, 25, {"tip": 1}, "the tip of 1 gwei is below the going tip of 25 gwei"),
        (9, 1, {"max_fee": 30_000}, "3,000 times the going rate of 10 gwei; each unit of gas"),
        (9, 1, {"tip": 30_000}, "would now cost 30,009 gwei"),
        (None, 0, {"max_fee": 40_000}, "would now cost 40,000 gwei"),
    ],
)
def test_fees_that_may_not_be_meant_are_pointed_out(base_fee, going, chosen, said):
    assert said in warnings(base_fee, going, **chosen)


@pytest.mark.parametrize(
    ("base_fee", "going", "chosen"),
    [(10, 1, {}), (0, 0, {}), (10, 1, {"max_fee": 11}), (2_000_000, 1, {"max_fee": 5_000_000})],
)
def test_ordinary_fees_get_no_warning_however_dear_the_chain(base_fee, going, chosen):
    assert warnings(base_fee, going, **chosen) == ""
