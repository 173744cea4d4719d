"""What `send` shows and how it refuses, and `call`, as a contract engineer uses them."""

import json
from pathlib import Path

import pytest

from shiftora.builds import compiler
from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.forging import failing, forge, step_in
from tests.support.network import GWEI, OTHER, WALLET
from tests.support.protocol import Steps
from tests.support.tampering import survivors, unexcused

STRANGER = "0x" + "55" * 20


def refusal(net, *args, status=1):
    run = net.write("send", *args)
    assert (run.status, run.err.count("\n"), net.broadcasts) == (status, 1, []), run.err
    return run.json["error"]


def text(net, *args):
    """What a person sees, on one line."""
    run = shiftora(*net.arguments(*args), *net.signer, "--yes")
    return " ".join((run.out + run.err).split())


def copied(net, name):
    net.set_code(STRANGER, net.rpc("eth_getCode", net.at(name), "latest"))
    return STRANGER


def test_ether_is_in_the_review_the_cost_the_export_and_the_verdict(shop):
    reserve = "send", "Shop", "reserve", "--value", "1.5ether"
    review = shop.review(*reserve)
    assert shiftora("export", review).json["transactions"][0]["value"] == hex(15 * 10**17)
    shown = text(shop, *reserve)
    for part in ("ether sent 1.5 ETH", "worst cost 1.500", "value 1.5 ETH"):
        assert part in shown
    assert (shown.count("the node's own word"), "matched: " in shown) == (1, True)
    assert int(shop.rpc("eth_getBalance", shop.at("Shop"), "latest"), 16) == 15 * 10**17


def test_ether_that_cannot_be_sent_is_refused(shop):
    assert "Shop.pay_quietly is nonpayable" in refusal(shop, "Shop", "pay_quietly", 1, "--value", 1)
    assert "is nonpayable" in refusal(shop, "ShiftoraTiles", "reset", "--value", 1)
    assert "add at least" in refusal(shop, "Shop", "reserve", "--value", "100ether")
    for amount in ("1.5", "-1", "0.0000000000000000001ether"):
        assert "whole number" in refusal(shop, "Shop", "reserve", "--value", amount, status=2)


def test_call_with_other_ether_than_reviewed_diverges(shop):
    review = shop.review("send", "Shop", "reserve", "--value", "1gwei")
    data = step_in(review)["data"]
    run = shop.run(
        "verify", shop.send(to=shop.at("Shop"), data=data, value=2 * GWEI), "--against", review
    )
    assert (run.json["verdict"], "sent other ether" in run.json["reason"]) == ("diverged", True)


def test_fields_that_follow_the_block_are_checked_exactly_however_late_it_is_mined(shop):
    review = shop.review("send", "Shop", "reserve")
    shop.rpc("evm_increaseTime", 40)
    shop.mine(3)
    run = shop.write("submit", review)
    assert "until is the block's time + 3600" in " ".join(run.err.split())
    assert "height is the block's number - 1" in " ".join(run.err.split())
    block = shop.rpc("eth_getBlockByNumber", "latest", False)
    fields = {"until": int(block["timestamp"], 16) + 3600, "height": int(block["number"], 16) - 1}
    assert (run.json["verdict"], run.json["varied"]) == ("matched", [])
    assert run.json["predicted_events"][0]["fields"] == {"deposit": 0} | fields


def test_field_that_cannot_be_predicted_is_refused_until_vary_names_it(shop):
    fields = ["Priced.gas_price", "Priced.base_fee", "Priced.week"]
    flags = [part for field in fields for part in ("--vary", field)]
    assert " ".join(flags) in refusal(shop, "Shop", "price")
    assert "pass --vary Priced.week" in refusal(shop, "Shop", "price", *flags[:4])
    assert "no predicted event" in refusal(shop, "Shop", "price", *flags, "--vary", "X.y", status=2)
    run = shop.write("send", "Shop", "price", *flags)
    assert (run.json["verdict"], run.json["varied"]) == ("matched", fields)
    assert "approximate" in run.err
    assert shiftora("verify", run.json["record"], "--json").json["varied"] == fields


def test_divergence_names_the_field_and_no_more(shop):
    review = shop.review("send", "Shop", "pay", OTHER.address, 5)
    hash_ = shop.write("send", "Shop", "pay", OTHER.address, 6).json["transaction_hash"]
    reason = shop.run("verify", hash_, "--against", review).json["reason"]
    assert reason == "the transaction is not the reviewed call: pay.amount: 5 predicted, 6 actual"


def test_another_clients_call_is_decoded_and_proven_but_not_checked(shop):
    review = shop.review("send", "Shop", "pay", "Helper", 5)
    hash_ = shop.send(OTHER, to=shop.at("Shop"), data=step_in(review)["data"])
    run = shop.run("verify", hash_, "--out", "record.json")
    assert (run.status, run.json["verdict"], run.json["inclusion"]) == (3, "not checked", "proven")
    assert run.json["action"] == f"call Shop.pay(payee=Helper ({shop.at('Helper')}), amount=5)"
    assert run.json["actual_events"][0]["fields"] == {"payee": shop.at("Helper"), "amount": 5}
    assert shiftora("verify", "record.json", "--json").json["verdict"] == "not checked"
    assert shop.run("verify", "record.json", "--strict").status == 1
    assert shiftora("verify", forge(Path("record.json"), verdict="matched")).status == 1
    creation = shiftora(
        "verify",
        json.loads(shop.manifest.read_text())["contracts"]["Shop"]["transaction_hash"],
        "--rpc",
        shop.proxy.url,
        "--json",
    )
    assert (creation.status, creation.json["verdict"]) == (3, "not checked")


def test_review_shows_results_decimals_and_names(shop):
    entries = '[{"payee": "Helper", "share": 0.25, "memo": "a"}]'
    shown = text(shop, "send", "Ledger", "set_rate", "1.5", entries)
    arguments = f'rate=1.5, entries=[(payee=Helper ({shop.at("Helper")}), share=0.25, memo="a")]'
    for part in (f"Ledger.set_rate({arguments})", f"Rated({arguments})", "returns [3.0, false]"):
        assert part in shown
    assert "warning" not in shown
    run = shop.write("send", "Ledger", "set_rate(decimal)", "2.0")
    assert (run.json["actual_events"][0]["fields"]["rate"], run.json["predicted_result"]) == (
        "2.0",
        ["4.0", False],
    )
    assert (shop.read("Ledger", "rate"), shop.run("call", "Ledger", "rate").json["result"]) == (
        2 * 10**10,
        "2.0",
    )


def test_lone_false_is_pointed_out(shop):
    assert "warning it returns false" in text(shop, "send", "Ledger", "decline")
    assert "as a bool is false" in text(shop, "send", copied(shop, "Ledger"), "decline()")


def test_text_is_stored_as_typed(shop):
    assert shop.write("send", "Ledger", "set_note", '"a" or "b"').status == 0
    assert shop.run("call", "Ledger", "note").json["result"] == '"a" or "b"'


def line_of(contract, statement):
    lines = Path(f"contracts/{contract}.vy").read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if statement in line)
    return f"at contracts/{contract}.vy:{number}: {statement}"


def test_revert_with_no_string_gives_its_line(shop):
    nothing = f"nothing to pay, {line_of('Shop', 'assert amount > 0')}"
    underflow = f"underflow (safesub), {line_of('Ledger', 'self.total -= amount')}"
    own = f"an assertion fails, {line_of('Ledger', 'assert self.total > 0')}"
    missing = f"has no such function, {line_of('Proxy', 'raw_call(target, data)')}"
    missing = f"the contract that is called {missing}"
    pay_nothing = "0xc4076876" + "00" * 64
    for args, reason in (
        (("Shop", "pay", OTHER.address, 0), nothing),
        (("Ledger", "refund", 1), underflow),
        (("Proxy", "forward", "Shop", pay_nothing), nothing),
        (("Proxy", "forward", "Shop", "0x12345678"), missing),
        (("Ledger", "shrug_then_fail", "Shop"), own),
        (("Ledger", "close", 7), f'Closed("{WALLET.address}", 7)'),
    ):
        assert refusal(shop, *args) == f"the call would revert: {reason}"


def test_revert_in_a_module_or_a_constructor_gives_its_line(bare):
    Path("contracts").mkdir()
    Path("contracts/limits.vy").write_text(
        "@internal\ndef check(n: uint256):\n    assert (\n        n < 5\n    )  # dev: too many\n"
    )
    Path("contracts/Box.vy").write_text(
        "from . import limits\n@deploy\ndef __init__(n: uint256):\n    limits.check(n)\n"
        "@external\ndef put(n: uint256):\n    limits.check(n)\n"
    )
    reason = "too many, at contracts/limits.vy:3: assert ( n < 5 )"
    for flags in ((), ("--salt", "01")):
        run = bare.run(
            "preview", "Box", "--args", '{"Box": [5]}', "--sender", WALLET.address, *flags
        )
        assert run.json["error"].endswith(reason)
    Previewed(bare, "Box", "--args", '{"Box": [4]}').deployed()
    assert bare.write("send", "Box", "put", 5).json["reason"] == reason


def test_revert_without_the_compiler_says_what_would_explain_it(shop, monkeypatch):
    monkeypatch.setattr(compiler.shutil, "which", lambda *_, **__: None)
    assert "pip install vyper==0.4.3" in refusal(shop, "Ledger", "refund", 1)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ("4e487b71" + f"{0x11:064x}", "overflow or underflow (Panic(0x11))"),
        ("118cdaa7" + "00" * 32, f'OwnableUnauthorizedAccount("0x{"0" * 40}")'),
        ("deadbeef" + "00" * 32, "an unknown error, 0xdeadbeef" + "00" * 32),
    ],
)
def test_errors_of_solidity_contracts_are_decoded(shop, data, reason):
    shop.set_code(STRANGER, "0x6024600a5f3960245ffd" + data)  # it reverts with what follows it
    assert refusal(shop, STRANGER, "f()").endswith(reason)


def test_call_reads_at_any_block_and_sends_nothing(shop):
    block = shop.write("send", "Shop", "pay_quietly", 5).json["block"]
    assert shiftora(*shop.arguments("call", "Shop", "paid")).out == "5\n"
    earlier = shop.run("call", shop.at("Shop").lower(), "paid", "--block", block - 1)
    assert earlier.json == {"result": 0, "block": block - 1}
    shared = shop.run("call", "Ledger", "share", 3, "--sender", OTHER.address)
    assert shared.json["result"] == [33, OTHER.address]
    assert shop.run("call", "Shop", "pay_quietly", 5).json["result"] is None
    for args, status, named in (
        (("Ledger", "share", 0), 1, line_of("Ledger", "return 100 // parts")),
        (("Ledger", "share", -1), 2, "parts (uint256)"),
        (("Shop", "payed"), 2, "its views are: paid()"),
        (("Shop", "paid", "--block", 0), 1, "no code"),
        (("Shop", "paid", "--block", block + 1), 1, f"the node is at block {block}"),
        ((STRANGER, "paid()"), 1, "there is no code at"),
        ((STRANGER, "paid"), 2, "by its signature"),
        (("0x" + "ab" * 32, "paid"), 2, "40 hex digits"),
    ):
        run = shop.run("call", *args)
        assert (run.status, named in run.err) == (status, True), run.err
    assert (len(shop.broadcasts), shop.read("Shop", "paid")) == (1, 5)


def test_address_outside_any_manifest_is_written_and_read_by_signature(shop):
    node, pay = ("--rpc", shop.proxy.url, "--json"), ("pay(address,uint)", OTHER.address, 5)
    run = shiftora("send", copied(shop, "Shop"), *pay, *node, *shop.signer, "--yes")
    assert (run.json["verdict"], run.json["actual_events"][0]["name"]) == ("matched", None)
    assert shiftora("call", STRANGER, "paid()(uint256)", *node).json["result"] == 5
    assert shiftora("call", STRANGER, "paid()", *node).json["result"] == f"0x{5:064x}"
    assert "do not fit" in shiftora("call", STRANGER, "paid()(uint256,bool)", *node).err
    assert shiftora("verify", run.json["record"], *node, "--strict").status == 0
    assert unexcused(survivors(shop, run.json["record"]), "record", "review") == []
    inputs = [{"type": "address", "name": "thief"}, {"type": "uint256"}]
    named = forge(Path(run.json["record"]), **{f"plan__labels__{STRANGER}__abi__0__inputs": inputs})
    assert failing(shop.run("verify", named)) == {"deployment": "not checked"}


def test_game_outside_the_manifest_is_not_simulated(shop):
    assert "pass --deployment" in refusal(shop, copied(shop, "ShiftoraTiles"), "reset()")


def test_preview_takes_a_decimal(bare):
    Path("Fee.vy").write_text(
        "# pragma enable-decimals\nrate: public(decimal)\n"
        "@deploy\ndef __init__(rate: decimal):\n    self.rate = rate\n"
    )
    previewed = Previewed(bare, "Fee.vy", "--args", '{"Fee": [1.5]}')
    assert previewed.fields["contracts"]["Fee"]["arguments"] == {"rate": "1.5"}
    assert (
        "Fee(rate=1.5)"
        in shiftora(
            *bare.arguments(
                "preview", "Fee.vy", "--args", '{"Fee": [1.5]}', "--sender", WALLET.address
            )
        ).out
    )
    previewed.deployed()
    assert bare.run("call", "Fee", "rate").json["result"] == "1.5"


def test_previews_show_names_results_and_the_line_that_reverts(shop):
    steps = Steps(shop)
    steps.call(shop.at("Ledger"), "set_rate(int168)", 15 * 10**9)
    steps.call(shop.at("Ledger"), "decline()")
    shown = " ".join(steps.shown("--out", "steps-preview.json").out.split())
    for part in ("set_rate(rate=1.5)", "warning it returns false", "sets Ledger.rate 0.0 -> 1.5"):
        assert part in shown
    steps.call(shop.at("Ledger"), "refund(uint256)", 1)
    assert line_of("Ledger", "self.total -= amount") in steps.shown().err
