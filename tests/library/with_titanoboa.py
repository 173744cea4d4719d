"""Run by test_titanoboa.py, as a user's suite would be: in its own process, with boa's plugin."""

from decimal import Decimal

import boa
import pytest

import shiftora
from tests.support.programs import ROOT

CASES = ROOT / "tests/fixtures/cases"


@pytest.fixture
def shop():
    return boa.load(CASES / "Shop.vy", 3)


@pytest.mark.parametrize("receipt_of", [lambda called: called, lambda called: called.get_logs()])
def test_last_call_or_its_logs_stand_for_a_receipt(shop, receipt_of):
    helper = boa.load(CASES / "Helper.vy")
    shop.shift_with(helper)
    ours = shiftora.expect(shop, "Shifted", origin=boa.env.eoa, amount=5)
    theirs = shiftora.expect(helper, "Shifted", caller=shop, ticket=shiftora.ANY)
    shiftora.assert_receipt(receipt_of(shop), [ours, theirs])
    shiftora.assert_receipt(receipt_of(shop), theirs, only=helper)
    with pytest.raises(AssertionError, match="2 events, not 1"):
        shiftora.assert_receipt(receipt_of(shop), ours)
    wrong = shiftora.expect(helper, "Shifted", caller=shop, ticket=12)
    with pytest.raises(AssertionError, match="ticket: 12 predicted, 11 actual"):
        shiftora.assert_receipt(receipt_of(shop), [ours, wrong])
    shop.pay_quietly(1)
    shiftora.assert_receipt(shop, [])


def test_read_does_not_pass_for_a_write_that_logs_nothing(shop):
    shop.pay(shop, 5)
    assert shop.paid() == 5
    for check in (lambda it: shiftora.assert_receipt(it, []), shiftora.effects):
        with pytest.raises(shiftora.BadInput, match="last call was a read"):
            check(shop)
        with pytest.raises(shiftora.BadInput, match="pass the contract that was called"):
            check(shop.get_logs())


RELAY = """
count: public(uint256)
seen_at: uint256
failed: bool

@external
def bump(fails: bool):
    self.count += 1
    self.failed = fails
    assert not fails

@external
@payable
def run(shop: address):
    self.count += 10
    raw_call(self, abi_encode(False, method_id=method_id("bump(bool)")))
    ok: bool = raw_call(
        self, abi_encode(True, method_id=method_id("bump(bool)")), revert_on_failure=False
    )
    self.count *= 2
    self.seen_at = block.timestamp
    raw_call(shop, method_id("reserve()"), value=msg.value)
    raw_call(shop, abi_encode(self.count, method_id=method_id("pay_quietly(uint256)")))
"""


def test_effects_are_those_of_the_last_call_without_what_it_rolled_back(shop):
    relay = boa.loads(RELAY, name="Relay")
    boa.env.set_balance(boa.env.eoa, 10**18)
    relay.bump(False)
    relay.run(shop, value=10**18)
    shop.pay_quietly(1)  # a later call to another contract changes nothing
    seen = shiftora.effects(relay, names={"me": boa.env.eoa})
    assert str(seen).splitlines() == [
        "sets Relay.count  1 -> 24",
        "sets Relay.seen_at  0 -> the block's time",
        "sets Shop.paid  0 -> 24",
        "pays me -> Relay  1 ETH",
        "pays Relay -> Shop  1 ETH",
    ]
    assert [each["account"] for each in seen.balances] == [boa.env.eoa, shop.address]


def test_reverted_call_fails(shop):
    with boa.reverts(dev="nothing to pay"):
        shop.pay(shop, 0)
    with pytest.raises(AssertionError, match="reverted"):
        shiftora.assert_receipt(shop, [])


def test_decimal_is_a_decimal_or_the_integer_that_titanoboa_takes():
    ledger = boa.load(CASES / "Ledger.vy")
    ledger.set_rate(15 * 10**9, [(ledger.address, 10**10, "a")])
    entries = [{"payee": ledger, "share": "1.0", "memo": "a"}]
    for rate in (Decimal("1.5"), "1.5", 15 * 10**9):
        expected = shiftora.expect(ledger, "Rated", rate=rate, entries=entries)
        shiftora.assert_receipt(ledger.get_logs(), expected)


def test_log_that_titanoboa_cannot_decode_is_compared_raw():
    notes = boa.load(ROOT / "tests/fixtures/project/contracts/Notes.vy")
    notes.note("hello", "news")
    expected = shiftora.expect(notes, "Noted", topic="news", text="hello")
    shiftora.assert_receipt(notes.get_logs(strict=False), expected)


def test_game_is_predicted():
    tiles = boa.load(ROOT / "contracts/ShiftoraTiles.vy")
    tiles.reset()
    expected = shiftora.predict(tiles, boa.env.eoa, "slide", 7, 1, 0)
    tiles.slide(7, 1, 0)
    shiftora.assert_receipt(tiles, expected)
