"""Contracts that the manifest does not hold, and proxies, from the preview to the audit."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from eth_abi import encode

from shiftora.builds.compiler import compile_file
from tests.support.cli import shiftora
from tests.support.forging import forge
from tests.support.network import OTHER, WALLET
from tests.support.programs import ROOT
from tests.support.protocol import NEW_OWNER, Steps, init_code
from tests.support.safe import Safe
from tests.support.shared_node import SharedNode

PROXIED = ROOT / "tests/fixtures/proxied"
BOOK = "--address-book", "book.json"


def words(run):
    assert run.status == 0, run.err
    return " ".join((run.out + run.err).split())


def _prepare(net):
    """Strangers' Coin and Registry are in book.json, and our Ledger is released behind Shell."""
    shutil.copytree(PROXIED, "contracts")
    ledger, shell = (compile_file(Path(f"contracts/{name}.vy")) for name in ("Ledger", "Shell"))
    arguments = ["string", "string", "address", "uint256"], ["Coin", "CN", WALLET.address, 10**24]
    coin, registry = (
        net.rpc("eth_getTransactionReceipt", net.send(OTHER, data=code, gas=3 * 10**6))
        for code in (init_code("Token") + encode(*arguments), ledger.init_code)
    )
    entries = {
        "Coin": {"address": coin["contractAddress"]},
        "Registry": {"address": registry["contractAddress"], "abi": ledger.abi},
        "Payroll": {"address": NEW_OWNER},
    }
    Path("book.json").write_text(json.dumps(entries))
    steps = Steps(net)
    proxy = steps.create(shell.init_code + encode(["address"], [steps.create(ledger.init_code)]))
    steps.call(proxy, "start(address,uint256)", OTHER.address, 7)
    Path("shown.txt").write_text(words(steps.shown("--strict")))
    steps.previewed().deployed()


@pytest.fixture(scope="module")
def node():
    with closing(SharedNode(_prepare)) as shared:
        yield shared


@pytest.fixture
def net(node, tmp_path):
    with node.network(tmp_path) as net:
        yield net


def booked(name):
    return json.loads(Path("book.json").read_text())[name]["address"]


def test_a_call_through_a_proxy_is_read_as_its_logics_at_the_proxy(net):
    shown = Path("shown.txt").read_text()
    for part in ("call Shell.start(keeper=", "limit=7) from Shell"):
        assert part in shown, shown
    assert "returns zero" not in shown
    changes = json.loads(Path("preview.json").read_text())["changes"]
    views = {each["view"]: each["after"] for each in changes if each["contract"] == "Shell"}
    assert views == {"implementation": net.at("Ledger"), "keeper": OTHER.address, "limit": 7}
    storage = net.run("verify", "preview.json").json["storage"]
    assert [(each["contract"], each["variable"]) for each in storage] == [
        ("Shell", variable) for variable in ("keeper", "limit", "implementation")
    ]
    assert net.run("call", "Shell", "limit").json["result"] == 7
    assert net.run("audit", net.manifest, "--allow", "Shell.Started").status == 0
    net.rpc("anvil_setStorageAt", net.at("Shell"), "0x1", f"0x{8:064x}")
    audit = shiftora(*net.arguments("audit", net.manifest, "--watch", "Shell.limit"))
    assert (audit.status, "Shell.limit" in audit.out) == (1, True), audit.err


def test_send_knows_a_proxy_and_the_recheck_notices_another_implementation(net):
    net.rpc("anvil_setStorageAt", net.at("Shell"), "0x0", f"0x{0:064x}")
    review = net.review("send", "Shell", "start", OTHER.address, 9)

    def point_at(address):
        net.rpc("anvil_setStorageAt", net.at("Shell"), hex(100), f"0x{address[2:]:0>64}")

    point_at(booked("Registry"))  # the same code, so that nothing else differs
    run = net.write("submit", review)
    assert (run.status, net.broadcasts) == (1, [])
    assert "Shell has another implementation: Ledger predicted" in run.err
    point_at(net.at("Ledger"))
    record = net.write("submit", review).json["record"]
    answer = net.run("verify", record, "--strict")
    assert (answer.status, answer.json["actual_events"][0]["fields"]["limit"]) == (0, 9)
    name = {f"plan__labels__{net.at('Shell')}__abi__0__inputs__1__name": "fee"}
    assert net.run("verify", forge(Path(record), **name)).json["checks"]["deployment"] == "failed"


def test_a_strangers_token_needs_no_set_up_and_an_honest_release_has_no_caution(net):
    steps = Steps(net)
    steps.call(booked("Coin"), "transfer(address,uint256)", OTHER.address, 250_000 * 10**18)
    steps.send(OTHER.address, value=10**18)
    shown = words(steps.shown("--strict"))
    amount = f"value={250_000 * 10**18} (250,000 CN))"
    assert f".transfer(to={OTHER.address}, {amount}" in shown, shown
    assert f"Transfer(from=deployer, to={OTHER.address}, {amount}" in shown
    sent = net.write("send", booked("Coin"), "approve", OTHER.address, "2.5e18").json
    assert sent["action"].endswith("(2.5 CN))")
    assert net.run("verify", sent["record"], "--strict").status == 0


def test_the_manifest_keeps_what_a_release_used_of_the_book(net):
    steps = Steps(net)
    steps.call(booked("Registry"), "start(address,uint256)", OTHER.address, 3)
    steps.call(booked("Coin"), "transfer(address,uint256)", NEW_OWNER, 1)
    assert steps.shown("--strict").status == 1
    previewed = steps.previewed(*BOOK, "--strict", name="second.json")
    Path("book.json").unlink()
    previewed.deployed()
    manifest = json.loads(net.manifest.read_text())
    kept = {it["name"]: [each["name"] for each in it["abi"]] for it in manifest["labels"].values()}
    assert kept == {"Registry": ["start", "Started"], "Coin": [], "Payroll": []}
    first, second = manifest["releases"][-1]["transactions"]
    records = [next(net.folder.rglob(f"*{hash_[2:]}*.json")) for hash_ in (first, second)]
    answers = [net.run("verify", record, "--strict") for record in records]
    assert [(each.status, each.json["check_reasons"]) for each in answers] == [(0, {})] * 2
    assert answers[0].json["action"].startswith("call Registry.start(keeper=")
    assert f"Coin.transfer(to=Payroll ({NEW_OWNER})" in answers[1].json["action"]
    assert net.run("call", "Coin", "balanceOf", "Payroll").json["result"] == 1
    assert net.run("audit", net.manifest).status == 0
    forge(records[1], **{f"plan__labels__{NEW_OWNER}__name": "Charity"})
    assert "Payroll, not Charity" in net.run("verify", records[1]).json["reason"]


def test_a_name_from_the_book_cannot_pass_for_another_contracts(net):
    steps = Steps(net)
    steps.send(NEW_OWNER, value=1)
    previewed = steps.previewed(*BOOK, name="second.json")
    for name, cause in (("ledger", "could pass for Ledger"), ("Deployer", "a word that Shiftora")):
        Path("book.json").write_text(json.dumps({name: NEW_OWNER}))
        run = steps.shown(*BOOK)
        assert (run.status, cause in run.err) == (2, True), run.err
        forge(previewed.path, **{f"labels__{NEW_OWNER}__name": name})
        assert cause in previewed.refused()
    Path("book.json").write_text(json.dumps({"Ledger": NEW_OWNER}))
    assert "could pass for Ledger" in net.run("call", "Ledger", "limit", *BOOK).err


def test_submit_shows_a_books_names_only_with_the_book(net):
    review = net.review("send", "Registry", "start", "Payroll", 3, *BOOK)
    submit = [*net.arguments("submit", review), *net.signer]
    with_book = shiftora(*submit, *BOOK, stdin="n\n").out
    assert ("call Registry.start(keeper=Payroll" in with_book, "warning" in with_book) == (
        True,
        False,
    )
    shown = words(shiftora(*submit, "--yes", "--out", "record.json"))
    assert ".start(arg0=" in shown
    assert [name for name in ("Registry", "Payroll", "keeper") if name in shown] == []
    assert net.run("verify", "record.json").json["checks"]["deployment"] == "not checked"
    assert net.run("call", "Registry", "limit", *BOOK).json["result"] == 3


def test_a_safes_batch_that_changes_its_owners_reads_in_words(net):
    safe = Safe(net)
    steps = Steps(net, safe.address)
    steps.call(safe.address, "addOwnerWithThreshold(address,uint256)", booked("Coin"), 1)
    steps.call(booked("Coin"), "approve(address,uint256)", OTHER.address, 2**256 - 1)
    previewed = steps.previewed("--strict", name="second.json")
    assert previewed.fields["sender_is_contract"]
    batch = shiftora("export", previewed.path, "--format", "safe").json
    previewed.against(hash_ := safe.execute(batch))
    answer = net.run("verify", next(net.folder.rglob(f"*{hash_[2:]}*.json")), "--strict").json
    assert (answer["verdict"], answer["check_reasons"]) == ("matched", {})
    assert answer["reason"].startswith("it made the batch of 2 predicted steps")
    for part in (".addOwnerWithThreshold(owner=", "(unlimited))"):
        assert part in answer["action"]
    assert [each["name"] for each in answer["actual_events"]] == [
        "AddedOwner",
        "ChangedThreshold",
        "Approval",
    ]
