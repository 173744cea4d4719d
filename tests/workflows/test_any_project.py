"""A project of each real tool is named, decoded, deployed and audited."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from eth_abi import encode

from shiftora.builds.catalog import named_build
from shiftora.builds.compiler import compile_file
from shiftora.evidence.document import checksummed
from shiftora.workflows.store.contracts import Contracts
from tests.support import forge, hardhat
from tests.support.deploying import Previewed
from tests.support.network import WALLET
from tests.support.programs import ROOT, npm_package
from tests.support.protocol import Steps, returning
from tests.support.toolchains import install_mox, install_old_vyper

TEAMS = ROOT / "tests/fixtures/teams"


@pytest.fixture
def team(with_anvil, monkeypatch, tmp_path, tmp_path_factory):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    return lambda name: shutil.copytree(TEAMS / name, tmp_path, dirs_exist_ok=True)


def released(net, previewed):
    """The builds by name, once the release is deployed and has passed its audit."""
    assert "Warning" not in previewed.run.err.replace("Warning: the runtime", ""), previewed.run.err
    names = previewed.deployed()["contracts"]
    audit = net.run("audit", net.manifest)
    assert (audit.status, audit.json["sources"]) == (0, []), audit.out
    contracts = Contracts.load(net.manifest)
    return {name: contracts.build_at(net.at(name)) for name in names}


def in_words(previewed):
    """Each call and each event of a preview."""
    directory, words = previewed.release.directory, []
    for planned in previewed.release.plan.steps:
        words += [directory.describe(planned.step)] if not planned.is_creation else []
        words += [directory.event(each.log).name for each in planned.events]
    return words


def source_faults(net):
    audit = net.run("audit", net.manifest)
    assert audit.status == 1
    return {each["contract"]: each["reason"] for each in audit.json["sources"]}


def test_ape_with_its_own_folder_and_evm_and_vyper_0_3_7(team, bare):
    team("ape")
    install_old_vyper(Path.home())
    previewed = Previewed(bare, "--run", "ape run release --network ethereum:local:foundry")
    assert in_words(previewed) == [
        "call Old.set_cap(cap=9)",
        "Capped",
        "call Dial.turn(level=7)",
        "Turned",
    ]
    old, dial = released(bare, previewed).values()
    assert (old.compiler, old.immutables_size) == ("vyper 0.3.7+commit.6020b8b", 128)
    assert old.layout["storage_layout"]["cap"]["slot"] == 0
    assert (dial.source_path, dial.settings["evm_version"]) == ("source/Dial.vy", "paris")
    assert named_build("Dial").init_code == dial.init_code
    assert bare.run("audit", bare.manifest).json["not_compiled"] == []


def test_titanoboa_with_no_config_and_settings_in_its_script(team, bare):
    team("boa")
    previewed = Previewed(bare, "--run", "python release.py")
    assert in_words(previewed) == ["call Dial.turn(level=7)", "Turned"]
    assert released(bare, previewed)["Dial"].settings["evm_version"] == "paris"
    shutil.rmtree("manifest-sources")
    assert source_faults(bare)["Dial"].endswith("Dial.json is missing; put it back")


def test_moccasin_with_a_library(team, bare):
    team("moccasin")
    install_mox(Path.home())
    mox = Path.home() / "mox"
    subprocess.run([mox, "compile", "--no-install"], check=True)
    previewed = Previewed(bare, "--run", f"{mox} run release --no-install --network preview")
    assert in_words(previewed) == ["call Dial.turn(level=7)", "Turned"]
    sources = released(bare, previewed)["Dial"].sources
    assert sources.keys() == {"src/Dial.vy", "lib/pypi/shelf/limits.vy"}


def test_forge_with_immutables_and_a_linked_library(team, bare, monkeypatch):
    team("forge")
    for name, value in forge.environment().items():
        monkeypatch.setenv(name, value)
    script = 'forge script script/Release.s.sol --rpc-url "$ETH_RPC_URL" --sender "$ETH_FROM"'
    previewed = Previewed(bare, "--run", f"{script} --unlocked --broadcast")
    assert in_words(previewed) == ["call Jar.fill(amount=7)", "Filled"]
    builds = released(bare, previewed)
    assert (
        list(builds)
        == bare.run("audit", bare.manifest).json["not_compiled"]
        == ["Sums", "Jar", "Stamp"]
    )
    jar = builds["Jar"]
    assert bytes.fromhex(bare.at("Sums")[2:]) in jar.runtime_code
    assert [each["label"] for each in jar.layout["storage"]] == ["total"]
    form = json.loads(Path("manifest-sources/explorers/Jar.json").read_text())["etherscan"]
    assert (form["compilerversion"], form["contractname"]) == (
        "v0.8.30+commit.73712a01",
        "src/Jar.sol:Jar",
    )

    kept = Path("manifest-sources/Stamp.json")
    solc = [os.environ["FOUNDRY_SOLC"], "--standard-json"]
    again = json.loads(subprocess.check_output(solc, input=kept.read_bytes()))["contracts"]
    code = again["src/Stamp.sol"]["Stamp"]["evm"]["bytecode"]["object"]
    assert code == builds["Stamp"].init_code.hex()
    kept.write_text(kept.read_text().replace("keeper", "owner"))
    assert source_faults(bare)["Stamp"].endswith("Stamp.json is not the build's")


def test_hardhat_2_under_the_flag(bare):
    folder = npm_package("@safe-global/safe-contracts", "1.4.1") / "build/artifacts"

    def code(path):
        return bytes.fromhex(json.loads((folder / "contracts" / path).read_text())["bytecode"][2:])

    steps = Steps(bare)
    sender = steps.create(code("libraries/MultiSend.sol/MultiSend.json"))
    factory = steps.create(code("proxies/SafeProxyFactory.sol/SafeProxyFactory.json"))
    steps.call(factory, "createProxyWithNonce(address,bytes,uint256)", sender, b"", 1)
    builds = released(bare, steps.previewed("--artifacts", folder))
    assert list(builds) == ["MultiSend", "SafeProxyFactory", "SafeProxy"]
    assert builds["MultiSend"].immutable_spans == [[224, 256]]
    assert builds["SafeProxy"].layout["storage"][0]["label"] == "singleton"
    assert list(builds["SafeProxy"].sources) == ["contracts/proxies/SafeProxy.sol"]


def test_hardhat_3_by_name():
    installed, node = hardhat._installed()
    solc = npm_package("solc", forge.SOLC_VERSION, "soljson.js") / "soljson.js"
    Path("contracts").mkdir()
    source = Path(shutil.copy(TEAMS / "forge/src/Stamp.sol", "contracts"))
    Path("node_modules").symlink_to(installed / "node_modules")
    Path("package.json").write_text('{"type": "module"}')
    config = {"solidity": {"version": forge.SOLC_VERSION, "path": str(solc)}}
    Path("hardhat.config.js").write_text(f"export default {json.dumps(config)};")
    quiet = os.environ | {"HARDHAT_DISABLE_TELEMETRY": "true", "CI": "true"}
    subprocess.run([node, "node_modules/.bin/hardhat", "compile"], env=quiet, check=True)
    build = named_build("Stamp")
    assert (build.compiler, len(build.immutable_spans)) == ("solc 0.8.30+commit.73712a01", 1)
    assert build.sources == {"project/contracts/Stamp.sol": source.read_text()}


def test_copies_create3_and_blueprints_with_data_are_named_after_their_models(bare):
    shutil.copytree(TEAMS / "derived", "contracts")
    ledger, press, maker = (
        compile_file(Path(f"contracts/{name}.vy")).init_code
        for name in ("Ledger", "Press", "Maker")
    )
    steps = Steps(bare)
    model = steps.create(ledger)
    steps.call(steps.create(press + encode(["address"], [model])), "copy(address)", model)
    steps.call(steps.create(maker), "make(bytes32,bytes)", bytes(32), ledger)
    steps.create(returning(bytes.fromhex("fe710103") + b"v12" + maker))
    assert list(released(bare, steps.previewed())) == [
        "Ledger",
        "Press",
        "Ledger_proxy",
        "Ledger_copy",
        "Maker",
        "Ledger_create3_proxy",
        "Ledger_2",
        "Maker_blueprint",
    ]
    form = json.loads(Path("manifest-sources/explorers/Maker_blueprint.json").read_text())
    assert form["sourcify"]["contractIdentifier"] == "contracts/Maker.vy:Maker"
    Path("manifest-sources/Maker_blueprint.json").unlink()
    assert list(source_faults(bare)) == ["Maker_blueprint"]


def test_contract_of_the_project_that_is_deployed_already_reads_in_words(bare):
    shutil.copytree(TEAMS / "boa/vyper", "src")
    creation = {"from": WALLET.address, "data": "0x" + named_build("Dial").init_code.hex()}
    bare.rpc("anvil_impersonateAccount", WALLET.address)
    sent = bare.rpc("eth_sendTransaction", creation)
    bare.rpc("evm_mine")
    dial = checksummed(bare.rpc("eth_getTransactionReceipt", sent)["contractAddress"])
    steps = Steps(bare)
    steps.call(dial, "turn(uint256)", 7)
    previewed = steps.previewed()
    assert in_words(previewed) == [f"call {dial}.turn(level=7)", "Turned"]
    assert previewed.run.json["cautions"] == []
    assert released(bare, previewed) == {}


def test_a_kept_layout_names_no_folder_of_this_machine():
    source = "from ethereum.ercs import IERC20\n\ntokens: HashMap[address, IERC20]\n"
    Path("Purse.vy").write_text(source)
    layout = compile_file(Path("Purse.vy")).layout["storage_layout"]
    assert layout["tokens"]["type"] == "HashMap[address, IERC20.vyi]"
