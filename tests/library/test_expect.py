"""`expect`, `assert_receipt`, `effects` and `build`, on web3.py's contracts and receipts."""

import subprocess
import sys

import pytest
from web3 import EthereumTesterProvider, Web3

import shiftora
from tests.support.anvil import anvil
from tests.support.project import CONTRACTS, compiled


@pytest.fixture(scope="module")
def w3():
    with anvil() as url:
        w3 = Web3(Web3.HTTPProvider(url))
        w3.eth.default_account = w3.eth.accounts[0]
        yield w3


def sent(w3, call):
    return w3.eth.wait_for_transaction_receipt(call.transact(), poll_latency=0.01)


def deployed(w3, factory, *args):
    address = sent(w3, w3.eth.contract(**factory).constructor(*args)).contractAddress
    return w3.eth.contract(address, abi=factory["abi"])


@pytest.fixture
def counter(w3):
    return deployed(w3, compiled("Counter"), 5)


def test_exact_log_passes_and_a_wrong_field_is_named(w3, counter):
    me, receipt = w3.eth.default_account, sent(w3, counter.functions.add(2))
    shiftora.assert_receipt(receipt, shiftora.expect(counter, "Counted", by=me, count=7))
    with pytest.raises(AssertionError) as failed:
        shiftora.assert_receipt(receipt, shiftora.expect(counter, "Counted", by=me, count=8))
    assert str(failed.value).splitlines()[3:] == ["  count: 8 predicted, 7 actual"]


def test_same_event_from_another_contract_fails(w3, counter):
    twin = deployed(w3, compiled("Counter"), 5)
    expected = shiftora.expect(twin, "Counted", by=w3.eth.default_account, count=7)
    with pytest.raises(AssertionError, match=f'the emitter: "{twin.address}" predicted'):
        shiftora.assert_receipt(sent(w3, counter.functions.add(2)), expected)


@pytest.mark.parametrize(
    ("event", "fields", "named"),
    [
        ("Counted", {"count": 7}, "by is missing"),
        ("Counted", {"by": "0x" + "1" * 40, "count": 7, "total": 7}, "it has no total"),
        ("Counted", {"by": 3, "count": 7}, r"by \(address\)"),
        ("Counted", {"by": "0x" + "1" * 40, "count": -1}, r"count \(uint256\)"),
        ("Count", {}, r"no event called 'Count'; it has Counted\(address,uint256\)"),
    ],
)
def test_every_field_is_required_and_must_fit(counter, event, fields, named):
    with pytest.raises(shiftora.BadInput, match=named):
        shiftora.expect(counter, event, **fields)


def test_list_is_every_log_of_the_receipt_in_order(w3):
    me = w3.eth.default_account
    token = deployed(w3, compiled("Token"), "Token", "TOK", 100)
    vault = deployed(w3, compiled("Vault"), token.address)
    sent(w3, token.functions.approve(vault.address, 2**256 - 1))
    receipt = sent(w3, vault.functions.deposit(30))
    logs = [
        shiftora.expect(token, "Transfer", sender=me, receiver=vault, value=30),
        shiftora.expect(vault, "Deposited", account=me, amount=30),
    ]
    shiftora.assert_receipt(receipt, logs)
    for wrong, named in (
        (logs[::-1], "not the predicted one"),
        (logs[1], "2 events, not 1"),
        ([], "2 events, not 0"),
    ):
        with pytest.raises(AssertionError, match=named):
            shiftora.assert_receipt(receipt, wrong)


def test_indexed_text_and_structs_are_encoded_and_text_stays_text(w3):
    notes = deployed(w3, compiled("Notes"))
    moved = shiftora.expect(notes, "Moved", points=[(-1, '"a"')], offset=2)
    shiftora.assert_receipt(sent(w3, notes.functions.move([(-1, '"a"')], 2)), moved)
    receipt = sent(w3, notes.functions["note(string,string)"]("\x1b[2J\x9b", "news"))
    shiftora.assert_receipt(
        receipt, shiftora.expect(notes, "Noted", topic="news", text="\x1b[2J\x9b")
    )
    with pytest.raises(AssertionError) as failed:
        shiftora.assert_receipt(receipt, shiftora.expect(notes, "Noted", topic="news", text=""))
    assert str(failed.value).replace("\n", "").isprintable()


def test_reverted_receipt_fails_even_when_no_log_is_expected():
    with pytest.raises(AssertionError, match="reverted"):
        shiftora.assert_receipt({"status": "0x0", "logs": []}, [])


def test_outside_suite_deploys_a_packaged_build_and_predicts_on_it(w3, counter):
    tiles = shiftora.build("ShiftoraTiles")
    contract = deployed(w3, {"abi": tiles.abi, "bytecode": tiles.init_code})
    expected = shiftora.predict(contract, w3.eth.default_account, "reset")
    shiftora.assert_receipt(sent(w3, contract.functions.reset()), [expected])
    with pytest.raises(shiftora.BadInput, match="there are ShiftoraTiles, Sudoku"):
        shiftora.build("Chess")
    with pytest.raises(shiftora.BadInput, match="`expect` takes any contract"):
        shiftora.predict(counter, w3.eth.default_account, "add", 1)


def test_any_leaves_one_field_open_and_all_else_exact(w3):
    notes, every = deployed(w3, compiled("Notes")), shiftora.ANY
    receipt = sent(w3, notes.functions["note(string,string)"]("a text " * 5, "news"))
    for topic, text in ((every, "a text " * 5), ("news", every), (every, every)):
        shiftora.assert_receipt(receipt, shiftora.expect(notes, "Noted", topic=topic, text=text))
    for wrong, named in (
        (
            shiftora.expect(notes, "Noted", topic=every, text=""),
            r"topic=ANY(.*\n){2}  text: [^\n]*$",
        ),
        (shiftora.expect(notes, "Noted", topic="old", text=every), r"\n  topic: [^\n]*$"),
        (shiftora.expect(notes, "Moved", points=every, offset=every), 'the event: "Moved"'),
    ):
        with pytest.raises(AssertionError, match=named):
            shiftora.assert_receipt(receipt, wrong)
    with pytest.raises(shiftora.BadInput, match="a whole field"):
        shiftora.expect(notes, "Moved", points=[every], offset=1)


def test_only_compares_one_emitters_logs(w3):
    me = w3.eth.default_account
    token = deployed(w3, compiled("Token"), "Token", "TOK", 100)
    vault = deployed(w3, compiled("Vault"), token.address)
    sent(w3, token.functions.approve(vault.address, 2**256 - 1))
    receipt = sent(w3, vault.functions.deposit(30))
    deposited = shiftora.expect(vault, "Deposited", account=me, amount=30)
    for only in (vault, vault.address.lower(), [vault]):
        shiftora.assert_receipt(receipt, deposited, only=only)
    with pytest.raises(AssertionError, match=f"1 event from {token.address}, not 0"):
        shiftora.assert_receipt(receipt, [], only=token)
    for only in (token, []):
        with pytest.raises(shiftora.BadInput, match="`only` has to name"):
            shiftora.assert_receipt(receipt, deposited, only=only)


def test_chains_own_log_does_not_count():
    transfer = {"address": "0x" + "ff" * 19 + "fe", "topics": [], "data": "0x"}
    shiftora.assert_receipt({"status": 1, "logs": [transfer]}, [])


@pytest.mark.parametrize("chain", ["anvil", "eth-tester"])
def test_effects_have_the_names_of_the_projects_source(w3, chain, monkeypatch):
    monkeypatch.chdir(CONTRACTS.parent)
    if chain == "eth-tester":
        w3 = Web3(EthereumTesterProvider())
        w3.eth.default_account = w3.eth.accounts[0]
    token = deployed(w3, compiled("Token"), "Token", "TOK", 100)
    vault = deployed(w3, compiled("Vault"), token.address)
    sent(w3, token.functions.approve(vault.address, 50))
    receipt = sent(w3, vault.functions.deposit(30))
    sent(w3, vault.functions.deposit(1))
    seen = shiftora.effects(receipt, w3)
    assert str(seen).splitlines() == [
        "sets Token.erc20.balanceOf[Vault]  0 -> 30",
        "sets Token.erc20.balanceOf[sender]  100 -> 70",
        "sets Token.erc20.allowance[sender][Vault]  50 -> 20",
        "holds sender  -30 Token",
        "holds Vault  +30 Token",
    ]
    assert seen.balances == [
        {"account": w3.eth.default_account, "asset": token.address, "change": "-30"},
        {"account": vault.address, "asset": token.address, "change": "30"},
    ]
    assert list(seen.storage[0]) == ["contract", "slot", "variable", "before", "after"]


def test_effects_of_web3s_receipt_need_its_node():
    with pytest.raises(shiftora.BadInput, match=r"effects\(receipt, w3\)"):
        shiftora.effects({"status": 1, "logs": []})
    assert str(shiftora.effects({"status": 0, "logs": []})) == "reverted"


def test_the_games_library_can_be_imported_first():
    subprocess.run([sys.executable, "-c", "import shiftora.games.library"], check=True)
