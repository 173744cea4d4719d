"""`audit` fails for whatever changed outside the records, through a node that keeps little."""

import json
import shlex
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from shiftora.builds.layout import Layout
from shiftora.builds.storage_types import ADDRESS, Member, Struct
from shiftora.evidence.effects import Slot, StorageWrite
from shiftora.evidence.variables import Variables
from shiftora.workflows.check.audit.scope import Scope, Subject
from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.forging import forge
from tests.support.network import OTHER, WALLET
from tests.support.programs import ROOT
from tests.support.protocol import Steps, calldata
from tests.support.proxy import error
from tests.support.shared_node import SharedNode

MINTER = "0x" + "77" * 20
STATE_METHODS = ("eth_call", "eth_getBalance", "eth_getCode", "eth_getStorageAt")


def release(net, signature, *args, name="later.json"):
    steps = Steps(net)
    steps.call(net.at("Till"), signature, *args)
    steps.previewed(name=name).deployed()


def _open_till(net):
    shutil.copytree(ROOT / "tests/fixtures/audited", net.folder / "contracts")
    Previewed(net, "Till").deployed()
    release(net, "set_minter(address,bool)", MINTER, True, name="minter.json")


@pytest.fixture(scope="module")
def till_node():
    with closing(SharedNode(_open_till)) as shared:
        yield shared


@pytest.fixture
def till(till_node, tmp_path):
    with till_node.network(tmp_path) as net:
        yield net


def like_a_free_tier(net):
    """No `debug_` method, ten blocks of logs a query, and no state from before now."""
    net.rpc("evm_increaseTime", 3_600)
    net.mine()
    head = int(net.rpc("eth_blockNumber"), 16)

    def state(params, forward):
        return error("missing trie node") if int(params[-1], 16) < head else forward()

    def logs(params, forward):
        first, last = (int(params[0][end], 16) for end in ("fromBlock", "toBlock"))
        return forward() if last - first < 10 else error("up to a 10 block range")

    for method in STATE_METHODS:
        net.proxy.on(method, state)
    net.proxy.on("eth_getLogs", logs)
    net.proxy.on("debug_traceTransaction", lambda *_: error("no such method", -32601))


def unrecorded(net, signature, *args):
    return net.send(OTHER, to=net.at("Till"), data=calldata(signature, *args))


def audit(net, *flags):
    run = net.run("audit", net.manifest, *flags)
    return run.status, run.json["allow"]


def audit_as_text(net, *flags):
    return shiftora(*net.arguments("audit", net.manifest, *flags))


@pytest.mark.parametrize("engine", ["with_anvil", "without_anvil"])
def test_time_and_recorded_writes_are_nobodys_change(till, engine, request):
    paying = "send", "Till", "raise_fee", 5, "--value", "1 gwei"
    assert till.write(*paying, "--out", "later/fee.json").status == 0
    request.getfixturevalue(engine)
    like_a_free_tier(till)
    assert audit(till, "later") == (0, [])
    assert audit(till) == (1, ["Till.price", "Till.takings"])


def test_failure_prints_the_flags_that_accept_it(till):
    unrecorded(till, "set_owner(address)", OTHER.address)
    unrecorded(till, "set_minter(address,bool)", MINTER, False)
    unrecorded(till, "ring()")
    like_a_free_tier(till)
    run = audit_as_text(till)
    assert f"storage: Till.minters[{MINTER}] was left as true, and is now false" in run.out
    flags = shlex.split(run.out.splitlines()[-1].partition(", add ")[2])
    assert (run.status, sorted(flags[1::2])) == (1, ["Till.Rang", "Till.minters", "Till.owner"])
    assert audit(till, *flags) == (0, [])
    assert audit(till, "--allow", "owner", "--allow", "Rang") == (1, ["Till.minters"])
    assert audit(till, "--watch", "minters", "--watch", "price") == (1, ["Till.minters"])


def test_later_release_hides_no_change_to_a_slot_or_a_view(till):
    unrecorded(till, "set_owner(address)", OTHER.address)
    unrecorded(till, "raise_fee(uint256)", 900)
    release(till, "ring()")
    like_a_free_tier(till)
    assert audit(till) == (1, ["Till.owner", "Till.price"])
    assert audit(till, "--watch", "owner") == (1, ["Till.owner"])


def test_record_that_found_another_value_shows_the_change_that_it_wrote_over(till):
    unrecorded(till, "set_owner(address)", OTHER.address)
    restored = till.write("send", "Till", "set_owner", WALLET.address, "--out", "later/1.json")
    run = till.run("audit", till.manifest, "later")
    (change,) = run.json["storage"]
    assert (run.status, change["before"], change["after"]) == (1, WALLET.address, OTHER.address)
    assert change["found_by"] == restored.json["transaction_hash"]


def test_salted_release_which_keeps_no_views_is_held_to_its_storage(bare):
    shutil.copytree(ROOT / "tests/fixtures/audited", "contracts")
    Previewed(bare, "Till", "--salt", "0x01").deployed()
    unrecorded(bare, "raise_fee(uint256)", 900)
    release(bare, "ring()")
    like_a_free_tier(bare)
    run = bare.run("audit", bare.manifest)
    assert (run.status, run.json["drift"]) == (
        1,
        [{"contract": "Till", "view": "price", "before": 100, "after": 1000, "watched": True}],
    )


def test_old_records_which_kept_no_writes_are_audited_by_their_views(till):
    release(till, "raise_fee(uint256)", 5)
    unseen = dict.fromkeys(("observed", "plan__steps__0__storage", "plan__steps__0__payments"))
    for record in Path("manifest-records").iterdir():
        forge(record, **unseen)
    assert audit(till) == (0, [])
    unrecorded(till, "set_owner(address)", OTHER.address)
    like_a_free_tier(till)
    assert audit(till) == (1, ["Till.owner"])


@pytest.mark.parametrize("name", ["owner", "Till.owner", "ownable.owner"])
def test_variable_of_a_module_and_its_getter_go_by_each_others_names(name):
    members = [Member(".ownable.owner", ADDRESS, 0), Member(".keeper", ADDRESS, 1)]
    variables = Variables("Till", Layout(Struct(2, members), {}, (), (), (), ()), {})
    changes = variables.assignments(StorageWrite.of(Slot(MINTER, n), 1, 2) for n in (0, 1))
    subjects = [Subject.named(variables, "owner")]
    subjects += [Subject.assigned(variables, each) for each in changes]
    assert list(map(Scope(allow=[name]).watches, subjects)) == [False, False, True]


def test_moves_in_a_game_are_nobodys_change(playing):
    assert playing.write("tiles", "slide", 7, "--out", "later/move.json").status == 0
    playing.call("tiles", "reset")
    assert audit(playing, "later") == (0, [])


@pytest.mark.parametrize("witness", ["a record", "the preview"])
def test_last_step_is_missed_even_if_it_logged_nothing_and_no_view_shows_it(till, witness):
    steps = Steps(till)
    steps.call(till.at("Till"), "ring()")
    steps.call(till.at("Till"), "set_minter(address,bool)", OTHER.address, True)
    steps.previewed(name="later.json").deployed()
    log = json.loads(till.manifest.read_text())["releases"][2]
    if witness == "a record":
        Path("later.json").unlink()
    else:
        forge(Path(f"manifest-records/{log['transactions'][0]}.json"), plan__preview_steps=None)
    Path(f"manifest-records/{log['transactions'].pop()}.json").unlink()
    run = till.run("audit", forge(till.manifest, releases__2=log | {"steps": 1}))
    assert (run.status, run.json["unfinished"]) == (1, [log["preview_digest"]])


def test_healthy_release_with_a_factorys_children_passes_on_the_word_of_its_records(released):
    released.mine(130)
    like_a_free_tier(released)
    run = released.run("audit", released.manifest)
    manifest = run.json["results"][0]
    assert (run.status, manifest["checks"]["origin"]) == (0, "passed")
    assert "its own word" in manifest["check_reasons"]["origin"]
    assert not any(method.startswith("debug_") for method in released.proxy.methods)
    state, cost, *progress = run.err.splitlines()[:-1]
    assert state.startswith("state: ")
    assert "10 blocks of logs a query, so the scan of 141 blocks" in cost
    assert progress == ["Scanned 60 of 141 blocks", "Scanned 110 of 141 blocks"]


def test_record_does_not_vouch_for_a_child_of_other_init_code(released):
    pool = json.loads(released.manifest.read_text())["contracts"]["Pool"]
    record, other = Path(f"manifest-records/{pool['transaction_hash']}.json"), "0x" + "1" * 64
    forge(record, observed__creates__0__init_code_hash=other)
    like_a_free_tier(released)
    assert released.run("verify", released.manifest).json["checks"]["origin"] == "not checked"
    forge(record, plan__steps__0__creates__0__init_code_hash=other)
    assert released.run("verify", released.manifest).json["checks"]["origin"] == "failed"


def test_failed_state_is_exit_1_even_if_the_scan_gets_no_answer(till):
    unrecorded(till, "set_owner(address)", OTHER.address)
    till.proxy.on("eth_getLogs", lambda *_: error("temporarily unavailable"))
    run = audit_as_text(till)
    assert (run.status, "storage: Till.owner was left as" in run.out) == (1, True)


def test_name_that_would_do_nothing_is_refused(till):
    for flag, name in ("--allow", "ownr"), ("--watch", "fee"):
        run = till.run("audit", till.manifest, flag, name)
        assert (run.status, f"{flag} names {name}" in run.err) == (2, True)
    assert audit(till, "--allow", "fee") == (0, [])
