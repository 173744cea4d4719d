import json
import shutil
import threading
from functools import reduce
from operator import getitem

import pytest
import vyper.cli.vyper_json

from shiftora.builds.registry import current_build
from shiftora.errors import BadInput, Refused
from shiftora.evidence.cost import ether
from shiftora.evidence.creation import FACTORY
from shiftora.evidence.manifest import Manifest
from shiftora.rpc import calls
from shiftora.rpc.node import Node
from shiftora.workflows.predict.opening import opened
from shiftora.workflows.store import documents
from tests.support.cli import shiftora
from tests.support.deploying import Previewed, journal_entries
from tests.support.network import GWEI, OTHER, WALLET, edit, network, resealed, until
from tests.support.programs import ROOT
from tests.support.proxy import HttpReply, error, result

FIXTURES = ROOT / "tests/fixtures"
EXAMPLE = ROOT / "deployments/example-preview.json"
L1_FEE = {"l1_data_fee": "1", "operator_fee": "0"}


def refused(net, command, signer=None):
    run = net.run(*command, *(signer or net.signer))
    assert (run.status, net.broadcasts) == (1, [])
    return run.err


def stored_manifest(path):
    return documents.load(Manifest, path).as_json()


def test_preview_needs_no_node_and_no_account(tmp_path):
    run = shiftora("preview", "--json")
    saved = json.loads((tmp_path / "deployments/preview-1337.json").read_text())
    assert run.json == saved | {"storage": [], "balances": [], "cautions": []}
    assert (run.json["broadcast"], tuple(run.json["contracts"])) == (
        False,
        ("ShiftoraTiles", "Sudoku"),
    )
    table = shiftora("preview").out
    assert run.json["digest"] in table
    assert run.json["contracts"]["Sudoku"]["init_code_hash"] in table


def test_preview_only_reads(bare):
    bare.preview()
    assert bare.nonce() == 0
    assert not [r for r in bare.proxy.requests if "send" in r["method"] or "sign" in r["method"]]
    with pytest.raises(Refused, match="only reads"):
        Node.at(bare.proxy.url).reader().ask(calls.send("0x00"))


def test_preview_shows_an_unfunded_senders_shortfall(bare):
    preview = bare.run("preview", "--sender", "0x" + "77" * 20).json
    assert preview["shortfall"] == preview["worst_cost"] != "0"


def test_preview_of_another_node_asks_for_the_sender(bare):
    run = bare.run("preview")
    assert (run.status, "pass --sender" in run.err) == (2, True)


@pytest.mark.parametrize(("fork", "missing"), [("berlin", "PUSH0, MCOPY"), ("shanghai", "MCOPY")])
def test_preview_refuses_a_chain_that_lacks_an_opcode(tmp_path, fork, missing):
    with network(tmp_path, "--hardfork", fork) as old:
        run = old.run("preview", "--sender", WALLET.address)
    assert (run.status, f"did not run the opcode {missing}" in run.err) == (1, True)


def test_deployment_is_where_the_preview_said_with_the_packaged_code(net):
    preview = json.loads((net.folder / "preview.json").read_text())
    for name, deployed in json.loads(net.manifest.read_text())["contracts"].items():
        assert deployed["address"] == preview["contracts"][name]["address"]
        code = net.rpc("eth_getCode", deployed["address"], hex(deployed["block"]))
        assert code == "0x" + current_build(name).runtime_code.hex()
    assert net.run("verify", net.manifest).json["verdict"] == "matched"


def test_exported_source_compiles_to_the_deployed_code(net):
    source = (net.folder / "manifest-sources/ShiftoraTiles.json").read_text()
    (built,) = vyper.cli.vyper_json.compile_json(source)["contracts"].values()
    code = built["ShiftoraTiles"]["evm"]["deployedBytecode"]["object"]
    assert code == net.rpc("eth_getCode", net.address("tiles"), "latest")


def test_wrong_digest_is_refused(bare):
    command = bare.preview()
    command[3] = "0x" + "0" * 64
    assert "not this preview's digest" in refused(bare, command)


def test_wrong_signer_is_refused(bare):
    assert "wrong wallet" in refused(bare, bare.preview(), bare.signer_for(OTHER))


def test_development_key_never_signs_for_another_node(tmp_path):
    with network(tmp_path, "--chain-id", "10") as lookalike:
        preview = lookalike.run("preview", "--sender", "dev0", "--out", "p.json").json
        command = ["deploy", "p.json", "--authorize", preview["digest"]]
        assert "signs only for" in refused(lookalike, command, ["--account", "dev0"])
        assert (lookalike.run(*command).status, lookalike.broadcasts) == (2, [])


@pytest.mark.parametrize(
    ("method", "params", "named"),
    [
        ("anvil_setNonce", [WALLET.address, "0x1"], "nonce is 1, not the previewed 0"),
        ("anvil_setChainId", [5], "is on chain 5, not 31337"),
        ("anvil_setBalance", [WALLET.address, hex(2 * 10**15)], "worst-case cost is"),
        ("anvil_setNextBlockBaseFeePerGas", [hex(99 * GWEI)], "above the fee cap"),
    ],
)
def test_preflight_refuses_what_moved_since_the_preview(bare, method, params, named):
    command = bare.preview()
    bare.rpc(method, *params)
    assert named in refused(bare, command)


def test_preflight_estimates_gas_again(bare):
    command = bare.preview()
    bare.proxy.on("eth_estimateGas", lambda *_: result(hex(9_000_000)))
    assert "above the approved gas limit" in refused(bare, command)


@pytest.mark.parametrize(
    ("field", "named"),
    [
        ("runtime_hash", "not the packaged"),
        ("init_code_hash", "init code"),
        ("address", "Sudoku does not follow"),
    ],
)
def test_preview_of_other_code_is_refused(bare, field, named):
    command = bare.preview()
    contracts = json.loads(command[1].read_text())["contracts"]
    contracts["Sudoku"][field] = contracts["ShiftoraTiles"][field]
    edit(command[1], contracts=contracts)
    command[3] = json.loads(command[1].read_text())["digest"]
    assert named in refused(bare, command)


@pytest.mark.parametrize("journal_lost", [False, True])
def test_deploy_killed_between_the_contracts_resumes_and_deploys_nothing_twice(
    bare, home, journal_lost
):
    command, killed = bare.preview(), threading.Event()

    def send(_, forward):
        if bare.nonce() == 0:
            return forward()
        killed.wait(60)
        raise HttpReply(0)

    bare.proxy.on("eth_sendRawTransaction", send)
    with bare.spawn(*command) as process:
        until(lambda: len(set(bare.broadcasts)) == 2)
        process.kill()
    killed.set()
    bare.proxy.heal()
    if journal_lost:
        shutil.rmtree(home)
    bare.mine(20)
    assert bare.run(*command, *bare.signer).json["contracts"]["ShiftoraTiles"]["block"] == 1
    assert (bare.nonce(), bare.run("verify", bare.manifest).status) == (2, 0)


def test_finished_deploy_run_again_sends_nothing_and_keeps_its_manifest(bare):
    command = bare.preview()
    first = bare.run(*command, *bare.signer).json
    bare.proxy.requests.clear()
    assert (bare.run(*command, *bare.signer).json, bare.broadcasts) == (first, [])


def test_another_deployments_manifest_is_never_overwritten(net):
    before = net.manifest.read_text()
    assert "another deployment's manifest" in refused(net, net.preview())
    assert net.run("preview", "--sender", WALLET.address, "--out", net.manifest).status == 1
    assert net.write("tiles", "reset", "--out", net.manifest).status == 1
    assert (net.manifest.read_text(), net.broadcasts) == (before, [])


@pytest.mark.parametrize(
    ("rival", "named"),
    [
        ({"to": OTHER.address}, "another transaction took nonce 0"),
        (
            {"data": current_build("ShiftoraTiles").init_code, "gas": 150_000},
            "step 1 (deploy ShiftoraTiles) reverted",
        ),
    ],
)
def test_creation_that_is_replaced_or_reverts_stops_the_deployment(bare, rival, named):
    command = bare.preview()
    bare.proxy.on("eth_sendRawTransaction", lambda *_: result(bare.send(**rival)), times=1)
    run = bare.run(*command, *bare.signer)
    assert (run.status, named in run.err, bare.nonce()) == (1, True, 1)


def test_pending_deployment_is_not_known_yet(bare):
    bare.stop_mining()
    run = bare.run(*bare.preview(), *bare.signer, "--timeout", 0)
    assert (run.status, run.json["verdict"], bare.manifest.exists()) == (3, "pending", False)


@pytest.mark.parametrize(
    ("method", "answer", "named"),
    [
        ("eth_getCode", result("0x00"), "is not ShiftoraTiles"),
        ("eth_call", error("invalid opcode"), "could not read a board"),
    ],
)
def test_deployment_whose_code_or_first_call_is_wrong_gets_no_manifest(bare, method, answer, named):
    command = bare.preview()
    bare.proxy.on(method, lambda _, forward: answer if bare.broadcasts else forward())
    run = bare.run(*command, *bare.signer)
    assert (run.status, named in run.err, bare.manifest.exists()) == (1, True, False)


def test_one_contract_deploys_alone(bare):
    manifest = Previewed(bare, "ShiftoraTiles").deployed()
    assert (list(manifest["contracts"]), bare.nonce()) == (["ShiftoraTiles"], 1)
    assert bare.write("tiles", "reset").json["verdict"] == "matched"


def test_raised_fee_cap_cannot_hide_behind_the_old_worst_cost(bare):
    previewed = Previewed(bare)
    price = str(1000 * GWEI)
    edit(previewed.path, fee_cap={"max_fee_per_gas": price, "max_priority_fee_per_gas": price})
    assert "worst_cost does not follow" in previewed.refused()


@pytest.mark.parametrize(
    ("place", "value", "named"),
    [
        ("worst_cost", "1", "worst_cost"),
        ("shortfall", "1", "shortfall"),
        ("balance", "1", "shortfall"),
        ("compiler", "vyper 0.3.0", "compiler"),
        ("settings.optimize", "none", "settings"),
        ("sender", OTHER.address, "address in step 1 does not follow"),
        ("fee_cap.max_priority_fee_per_gas", str(99 * GWEI), "tip is above"),
        ("contracts.Sudoku.source_hash", "0x" + "0" * 64, "source_hash"),
        ("contracts.Sudoku.init_code_size", 1, "init_code_size"),
        ("contracts.Sudoku.runtime_size", 1, "runtime_size"),
        ("contracts.Sudoku.gas", 1, "Sudoku gas |step 2 do not agree"),
        ("contracts.Sudoku.gas_limit", 30_000_000, "Sudoku gas_limit|worst_cost"),
        ("contracts.Sudoku.nonce", 5, "Sudoku nonce"),
        ("contracts.Sudoku.rollup_fees", L1_FEE, "Sudoku rollup_fees|worst_cost"),
    ],
)
@pytest.mark.parametrize("file", [FIXTURES / "preview-v1.json", EXAMPLE], ids=["1", "4"])
def test_every_derived_figure_of_a_preview_is_derived_again(file, place, value, named):
    fields = json.loads(file.read_text())
    opened(fields, "preview")
    *path, key = place.split(".")
    reduce(getitem, path, fields)[key] = value
    with pytest.raises((BadInput, Refused), match=named):
        opened(resealed(fields), "preview")


def test_cost_and_fee_warnings_are_shown_before_anything_is_sent(bare):
    previewed = Previewed(bare, "ShiftoraTiles", "--max-fee", "9000")
    assert "times the going rate" in previewed.run.err
    before_sending = previewed.deploy().err.partition("Sending")[0]
    assert ether(int(previewed.fields["worst_cost"])) in before_sending
    assert "times the going rate" in before_sending


def test_released_preview_deploys_its_own_builds_and_says_that_newer_ones_exist(bare):
    previewed = Previewed(bare)
    shutil.copy(FIXTURES / "preview-v1.json", previewed.path)
    run = previewed.deploy()
    assert "this is build 1 of Sudoku, and a newer one exists" in run.err
    released = stored_manifest(FIXTURES / "manifest-v1.json")
    for name, creation in previewed.fields["contracts"].items():
        released["contracts"][name]["init_code_hash"] = creation["init_code_hash"]
    assert run.json | {"releases": []} == released


def test_version_2_preview_deploys_from_its_kept_builds_alone(bare):
    previewed = Previewed(bare)
    shutil.copytree(FIXTURES / "deployment-v2", bare.folder, dirs_exist_ok=True)
    released = stored_manifest(bare.manifest)
    bare.manifest.unlink()
    bare.send(OTHER, to=FACTORY, data=previewed.release.recipes["ShiftoraTiles"].step.data)
    again = previewed.deployed()
    for manifest in (released, again):
        del manifest["contracts"]["Clock"]["runtime_hash"]  # it holds the time
    assert again == released


@pytest.mark.parametrize("signed_already", [False, True])
def test_lost_second_nonce_keeps_the_first_and_a_preview_of_the_rest_completes_it(
    bare, home, signed_already
):
    first = Previewed(bare)

    def send(_, forward):
        if signed_already and bare.nonce() == 0:
            return forward()
        answer = error("nonce too low") if signed_already else forward()
        bare.send(to=OTHER.address)
        return answer

    bare.proxy.on("eth_sendRawTransaction", send)
    run = first.deploy()
    bare.proxy.heal()
    assert (run.status, journal_entries(home)) == (1, [])
    assert "the first 1 step of 2 is made, and must not be made again" in run.err
    kept = json.loads(bare.manifest.read_text())["contracts"]
    rest = Previewed(bare, "Sudoku", name="rest.json")
    whole = rest.deployed()["contracts"]
    assert whole["ShiftoraTiles"] == kept["ShiftoraTiles"] | {
        "preview_digest": first.fields["digest"]
    }
    assert whole["Sudoku"]["preview_digest"] == rest.fields["digest"]
    assert (bare.nonce(), bare.run("verify", bare.manifest).status) == (3, 0)


def test_creation_that_a_wallet_sped_up_is_entered_under_its_new_hash(bare, home):
    previewed = Previewed(bare, "ShiftoraTiles")
    bare.stop_mining()
    assert previewed.deploy("--timeout", 0).status == 3
    faster = bare.send(data=current_build("ShiftoraTiles").init_code, nonce=0)
    bare.mine()
    assert previewed.deployed()["contracts"]["ShiftoraTiles"]["transaction_hash"] == faster
    assert journal_entries(home) == []


def test_creation_of_an_abandoned_preview_leaves_the_journal(bare, home):
    bare.stop_mining()
    assert Previewed(bare, "ShiftoraTiles").deploy("--timeout", 0).status == 3
    bare.send(to=WALLET.address, nonce=0)
    bare.mine()
    bare.rpc("evm_setAutomine", True)
    assert len(journal_entries(home)) == 1
    Previewed(bare, "ShiftoraTiles").deployed()
    assert journal_entries(home) == []


def test_manifest_of_another_chain_is_never_added_to(net):
    edit(net.manifest, chain_id=5)
    assert "it is for chain 5" in Previewed(net, "Sudoku").refused()


def test_node_that_refuses_a_call_with_no_recipient_is_probed_another_way(bare):
    refusal = error("to address is required")
    bare.proxy.on("eth_call", lambda params, forward: forward() if "to" in params[0] else refusal)
    assert len(Previewed(bare).deployed()["contracts"]) == 2
    bare.proxy.on("eth_estimateGas", lambda *_: error("contract creation is not permitted"))
    run = bare.run("preview", "--sender", WALLET.address)
    assert ("creation is not permitted" in run.err, "PUSH0" in run.err) == (True, False)
