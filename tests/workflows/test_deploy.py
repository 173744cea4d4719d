import json
import shutil
import threading

import pytest
import vyper.cli.vyper_json

from shiftora.builds.registry import current_build
from shiftora.errors import Refused
from shiftora.rpc import calls
from shiftora.rpc.node import Node
from tests.support.cli import shiftora
from tests.support.network import GWEI, OTHER, WALLET, edit, network, until
from tests.support.proxy import HttpReply, error, result


def refused(net, command, signer=None):
    run = net.run(*command, *(signer or net.signer))
    assert (run.status, net.broadcasts) == (1, [])
    return run.err


def test_preview_needs_no_node_and_no_account(tmp_path):
    run = shiftora("preview", "--json")
    assert run.json == json.loads((tmp_path / "deployments/preview-1337.json").read_text())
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
    [("runtime_hash", "not the packaged"), ("init_code_hash", "init code"), ("address", "nonce")],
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
            "ShiftoraTiles reverted",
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
