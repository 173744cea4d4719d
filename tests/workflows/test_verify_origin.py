"""The `origin` check: genuine runtime code is not enough."""

import json
from dataclasses import replace

import pytest
from eth_utils import keccak, to_checksum_address

from shiftora.builds.registry import packaged
from shiftora.evidence.creation import FACTORY, create2_address, created_address
from shiftora.evidence.facts import Origin, Transaction
from shiftora.evidence.judge.contracts import is_init_code_of
from shiftora.evidence.plan import Plan
from shiftora.games.chain import moves
from shiftora.games.game import Action
from shiftora.games.registry import current_game
from shiftora.games.tiles.rules import Tiles
from shiftora.rpc.flight import Flight, Wait
from shiftora.rpc.node import Node
from shiftora.workflows.check.landed import follow_to_outcome
from shiftora.workflows.check.origin import creations_in, find_origin
from shiftora.workflows.store import documents
from tests.support.cli import shiftora
from tests.support.forging import (
    TILES,
    batch,
    batcher,
    create_data,
    failing,
    forge,
    forged_init_code,
    manifest_for,
)
from tests.support.network import OTHER, WALLET
from tests.support.proxy import error

SALT = b"\x07" * 32
GAME = current_game("tiles")
NO_TRACES = error("the method does not exist", -32601)


def transaction(**fields):
    return Transaction.from_json({"hash": "0x" + "1" * 64, **fields})


def plainly(net, code):
    address = created_address(OTHER.address, net.nonce(OTHER))
    return address, net.send(OTHER, data=code)


def by_factory(net, code):
    return create2_address(SALT, code), net.send(OTHER, to=FACTORY, data=SALT + code)


def by_wrapped_factory(net, code):
    net.proxy.on("debug_traceTransaction", lambda *_: NO_TRACES)
    return create2_address(SALT, code), batch(net, (FACTORY, SALT + code), through=batcher(net))


def without_traces_or_replays(net):
    net.proxy.on("debug_traceTransaction", lambda *_: NO_TRACES)
    net.proxy.on("eth_getBalance", lambda *_: error("historical state is not available"))


def by_contract(net, code):
    maker = batcher(net)
    return created_address(maker, 0), net.send(OTHER, to=maker, data=create_data(code))


def recommented(build):
    at = len(build.init_code) - build.init_code[::-1].index(b"\x20\x58\x85")
    return build.init_code[:at] + b"\x5b" * 32 + build.init_code[at + 32 :]


every_way = pytest.mark.parametrize(
    "create", [plainly, by_factory, by_wrapped_factory, by_contract]
)


def without_manifest(net, *args):
    return shiftora("verify", *args, "--rpc", net.proxy.url, "--json")


def prune_state(net):
    head = net.rpc("eth_blockNumber")
    gone = error("historical state is not available")
    for method in ("eth_getCode", "eth_call"):
        net.proxy.on(method, lambda params, forward: forward() if params[1] == head else gone)


@every_way
def test_honest_creation_passes_with_or_without_a_manifest(bare, create):
    bare.mine(3)
    address, hash_ = create(bare, recommented(TILES))
    manifest_for(bare, address, hash_)
    bare.mine(9)
    assert bare.run("verify", bare.manifest, "--strict").status == 0
    deployed = bare.run("verify", hash_, "--strict")
    assert (deployed.status, deployed.json["contract"]) == (0, address)
    bare.run("verify", bare.call("tiles", "reset"), "--out", "record.json")
    assert without_manifest(bare, "record.json", "--strict").status == 0
    manifest_for(bare, address, hash_, transaction_hash=None, block=0)
    assert bare.run("verify", bare.manifest, "--strict").status == 0


@every_way
def test_init_code_that_presets_storage_fails_everywhere(bare, create):
    address, hash_ = create(bare, forged_init_code())
    manifest_for(bare, address, hash_)
    record = bare.write("tiles", "reset").json
    runs = [bare.run("verify", each) for each in (bare.manifest, hash_, record["record"])]
    runs += [without_manifest(bare, record[key]) for key in ("record", "transaction_hash")]
    manifest_for(bare, address, hash_, transaction_hash=None)
    for run in [*runs, bare.run("verify", bare.manifest)]:
        assert (run.status, run.json["verdict"]) == (1, "diverged")
        assert failing(run) == {"origin": "failed"}
        assert "matched" not in [write["verdict"] for write in run.json["writes"]]


def test_win_that_a_constructor_logged_is_no_win(bare, tmp_path):
    address = created_address(OTHER.address, 0)
    nearly = Tiles().reset().slide(7, 1, 0)
    win = moves.predict(GAME, address, WALLET.address, nearly, Action("slide", (8, 1, 1)))
    _, hash_ = plainly(bare, forged_init_code(b"", win.events[0].model_dump()))
    manifest_for(bare, address, hash_)
    run = bare.run("verify", hash_)
    assert (run.status, failing(run)) == (1, {"origin": "failed", "rules": "failed"})
    assert "not created by the init code" in run.json["reason"]
    assert [write["verdict"] for write in run.json["writes"]] == ["diverged"]

    plan = Plan(chain_id=31337, sender=WALLET.address, steps=[win])
    forged = follow_to_outcome(Node.at(bare.proxy.url), plan, Flight(hash=hash_), Wait()).record
    documents.save(forged, tmp_path / "win.json")
    assert shiftora("verify", "win.json", "--json").json["checks"]["origin"] == "not checked"
    run = without_manifest(bare, "win.json")
    assert (run.status, failing(run)) == (1, {"origin": "failed", "before": "failed"})


def test_no_record_is_saved_that_would_read_better_offline(bare, tmp_path):
    manifest_for(bare, *plainly(bare, forged_init_code()))
    run = bare.run("verify", bare.call("tiles", "reset"), "--out", "record.json")
    assert (run.status, "Nothing was saved" in run.err) == (1, True)
    assert not (tmp_path / "record.json").exists()


def test_genuine_creation_that_was_rolled_back_does_not_vouch_for_the_next(bare):
    maker = batcher(bare)
    tries = create_data(forged_init_code()), create_data(TILES.init_code, undo=True)
    hash_ = batch(bare, (maker, tries[1]), (maker, tries[0]), (maker, tries[1]), through=maker)
    manifest_for(bare, created_address(maker, 0), hash_)
    assert failing(bare.run("verify", bare.manifest)) == {"origin": "failed"}


def test_genuine_init_code_in_the_data_does_not_vouch_for_another_address(bare):
    code = forged_init_code()
    calls = (OTHER.address, SALT + TILES.init_code), (FACTORY, SALT + code)
    hash_ = batch(bare, *calls, through=batcher(bare))
    manifest_for(bare, create2_address(SALT, code), hash_)
    assert failing(bare.run("verify", bare.manifest)) == {"origin": "failed"}


@pytest.mark.parametrize("again", [by_factory, by_wrapped_factory])
def test_second_try_at_a_taken_address_is_not_its_creation(bare, again):
    address, first = by_factory(bare, TILES.init_code)
    _, second = again(bare, TILES.init_code)
    manifest_for(bare, address, second)
    assert failing(bare.run("verify", bare.manifest)) == {"canonical": "failed"}
    manifest_for(bare, address, first)
    assert bare.run("verify", second).status == 1


def test_creation_that_the_node_cannot_show_is_not_checked(bare):
    address, hash_ = by_contract(bare, forged_init_code())
    manifest_for(bare, address, hash_)
    without_traces_or_replays(bare)
    run = bare.run("verify", bare.manifest)
    assert failing(run) == {"origin": "not checked", "canonical": "not checked"}
    assert (run.status, bare.run("verify", bare.manifest, "--strict").status) == (0, 1)
    forge(bare.manifest, contracts__ShiftoraTiles__transaction_hash="0x" + "1" * 64)
    assert failing(bare.run("verify", bare.manifest))["canonical"] == "failed"


@pytest.mark.parametrize("traces", [True, False], ids=["trace", "replay"])
def test_creator_is_found_among_the_transactions_of_its_block(bare, traces):
    bare.stop_mining()
    bare.send(to=OTHER.address)
    address, hash_ = by_contract(bare, TILES.init_code)
    bare.send(OTHER, to=OTHER.address)
    bare.mine()
    if not traces:
        bare.proxy.on("debug_traceTransaction", lambda *_: NO_TRACES)
    origin = find_origin(Node.at(bare.proxy.url), address, 1)
    assert (origin.transaction.hash, origin.init_code) == (hash_, TILES.init_code)


def test_pruned_state_needs_the_manifest_to_find_the_creation(playing):
    record = playing.write("tiles", "slide", 7).json["record"]
    prune_state(playing)
    alone = without_manifest(playing, record)
    assert (alone.status, failing(alone)) == (0, {"origin": "not checked", "before": "not checked"})
    assert "--deployment" in alone.json["check_reasons"]["origin"]
    assert playing.run("verify", record, "--strict").status == 0


def test_invented_creation_fails_on_a_node_with_no_old_state_too(playing):
    prune_state(playing)
    assert playing.run("verify", playing.manifest, "--strict").status == 0
    honest, other = playing.manifest.read_text(), playing.rpc("eth_getBlockByNumber", "0x2", False)
    for changes in (
        {"transaction_hash": "0x" + "1" * 64, "block": 3},
        {"transaction_hash": other["transactions"][0], "block": 2},
        {"block": 3},
        {"block": 99},
        {"transaction_hash": None, "block": 99},
    ):
        playing.manifest.write_text(honest)
        forge(playing.manifest, **{f"contracts__ShiftoraTiles__{k}": v for k, v in changes.items()})
        assert failing(playing.run("verify", playing.manifest))["canonical"] == "failed", changes


def test_block_after_the_creation_would_hide_events(bare):
    manifest_for(bare, *plainly(bare, TILES.init_code), transaction_hash=None, block=2)
    bare.mine(3)
    run = bare.run("verify", bare.manifest)
    assert (run.status, "events would be lost" in run.json["reason"]) == (1, True)


def test_deployment_outside_the_manifest_is_named_as_such(net):
    address, hash_ = plainly(net, TILES.init_code)
    assert failing(net.run("verify", hash_)) == {"deployment": "failed"}
    run = without_manifest(net, hash_, "--strict")
    assert (run.status, run.json["contract"], run.json["account"]) == (0, address, OTHER.address)
    ours = json.loads(net.manifest.read_text())["contracts"]["Sudoku"]["transaction_hash"]
    assert net.run("verify", ours).json["reason"] == "it deployed Sudoku"


def test_write_from_before_the_contract_was_created_again_is_not_its_write(bare):
    """A factory that destroys itself can do on a real chain what `anvil_setCode` does here."""
    address = created_address(OTHER.address, 0)
    bare.rpc("anvil_setCode", address, "0x" + TILES.runtime_code.hex())
    bare.mine()
    hash_ = bare.send(to=address, data=GAME.calldata(Action("reset")))
    without_manifest(bare, hash_, "--out", "record.json")
    slot = keccak(bytes(32) + bytes.fromhex(WALLET.address[2:]).rjust(32, b"\0"))
    bare.rpc("anvil_setStorageAt", address, "0x" + slot.hex(), "0x" + "00" * 32)
    bare.rpc("anvil_setCode", address, "0x")
    bare.mine(2)
    manifest_for(bare, *plainly(bare, TILES.init_code))
    assert to_checksum_address(bare.address("tiles")) == address
    run = bare.run("verify", "record.json")
    assert "created after this transaction" in run.json["check_reasons"]["origin"]


@pytest.mark.parametrize("build", packaged(), ids=lambda build: f"{build.name}-{build.number}")
def test_only_the_hash_of_the_sources_may_differ(build):
    code, other = build.init_code, recommented(build)
    program = code.index(build.runtime_code) + len(build.runtime_code)
    assert other != code
    assert all(is_init_code_of(build, each) for each in (code, other, code[:program]))
    assert not is_init_code_of(build, code + b"\0")
    outside = [*range(40), *range(program - 9, program + 3), *range(program + 35, len(code))]
    for at in outside:
        assert not is_init_code_of(build, code[:at] + bytes([code[at] ^ 1]) + code[at + 1 :]), at


def test_constructor_that_does_any_work_has_to_be_exact():
    busy = replace(TILES, init_code=b"\x5b" + TILES.init_code)
    assert is_init_code_of(busy, busy.init_code)
    assert not is_init_code_of(busy, recommented(busy))
    assert not is_init_code_of(busy, TILES.init_code)


def test_empty_init_code_is_no_builds():
    assert not is_init_code_of(TILES, b"")


def test_genuine_creation_does_not_vouch_for_its_neighbour_in_one_transaction(bare):
    maker = batcher(bare)
    both = ((maker, create_data(code)) for code in (forged_init_code(), TILES.init_code))
    manifest_for(bare, created_address(maker, 0), batch(bare, *both, through=maker))
    assert failing(bare.run("verify", bare.manifest)) == {"origin": "failed"}


@pytest.mark.parametrize("blocks_since", [0, 1])
@pytest.mark.parametrize("create", [plainly, by_wrapped_factory])
def test_manifest_finds_a_new_creation_without_old_state(bare, create, blocks_since):
    manifest_for(bare, *create(bare, TILES.init_code))
    bare.mine(blocks_since)
    prune_state(bare)
    assert bare.run("verify", bare.manifest, "--strict").status == 0


def test_second_try_in_the_same_block_does_not_displace_the_creation(bare):
    bare.stop_mining()
    address, first = by_factory(bare, TILES.init_code)
    by_wrapped_factory(bare, TILES.init_code)
    bare.mine()
    manifest_for(bare, address, first)
    assert bare.run("verify", bare.manifest, "--strict").status == 0


def test_creation_that_the_node_cannot_show_is_no_other_transactions(bare):
    address, hash_ = by_contract(bare, TILES.init_code)
    without_traces_or_replays(bare)
    bystander = bare.send(to=OTHER.address)
    manifest_for(bare, address, hash_)
    assert failing(bare.run("verify", bare.manifest))["canonical"] == "not checked"
    assert "it made no write" in bare.run("verify", bystander).json["reason"]
    manifest_for(bare, address, bystander)
    assert failing(bare.run("verify", bare.manifest))["canonical"] == "failed"


@pytest.mark.parametrize(
    ("to", "data", "count"),
    [
        (FACTORY, SALT, 0),
        (FACTORY, SALT + b"\x01", 1),
        (OTHER.address, (33).to_bytes(32) + SALT + b"\x01", 1),
        (OTHER.address, (34).to_bytes(32) + SALT + b"\x01", 0),
    ],
    ids=["no code", "direct", "wrapped", "cut short"],
)
def test_call_to_the_factory_needs_a_salt_and_all_of_its_code(to, data, count):
    found = list(creations_in(transaction(to=to, input="0x" + data.hex())))
    assert found == [(create2_address(SALT, b"\x01"), b"\x01")] * count


def test_creation_has_its_place_within_its_block():
    assert Origin(5, transaction(transactionIndex="0x3")).position == (5, 3)
