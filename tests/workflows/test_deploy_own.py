"""Previewing and deploying a user's own contracts, in a project of their own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from eth_utils import keccak

from shiftora.builds.registry import current_build
from shiftora.errors import Refused
from shiftora.evidence.manifest import Manifest
from shiftora.games.chain.deployed import games_of
from shiftora.workflows.local_chain import serving
from shiftora.workflows.store import documents
from shiftora.workflows.store.builds import builds_of
from shiftora.workflows.store.contracts import Contracts
from tests.support.cli import shiftora
from tests.support.deploying import Previewed, journal_entries
from tests.support.network import OTHER, WALLET, edit, network
from tests.support.programs import ROOT

PROJECT = ROOT / "tests/fixtures/constructors"
TOKEN = {"Token": ["Shift", "1000ether"]}


@pytest.fixture
def project(tmp_path):
    shutil.copytree(PROJECT, tmp_path, dirs_exist_ok=True)
    return tmp_path


def previewed(net, *contracts, flags=(), **arguments):
    return Previewed(net, *contracts, "--args", json.dumps(arguments), *flags)


def code_hash(net, address):
    return "0x" + keccak(hexstr=net.rpc("eth_getCode", address, "latest")).hex()


def address_of(net, *contracts, flags=(), **arguments):
    """Where the first of some contracts will be, as a user finds out: by previewing it."""
    fields = previewed(net, *contracts, flags=flags, **arguments).fields
    return next(iter(fields["contracts"].values()))["address"]


@pytest.mark.parametrize("flags", [(), ("--salt", "01")])
def test_runtime_hash_is_exact_with_immutables_of_sender_and_address(project, bare, flags):
    plan = previewed(bare, "contracts/Counter.vy", "Token", flags=flags, Counter=[5, ""], **TOKEN)
    plan.deployed()
    for creation in plan.fields["contracts"].values():
        assert creation["runtime_hash"] == code_hash(bare, creation["address"])
    assert plan.fields["contracts"]["Token"]["arguments"] == {"name_": "Shift", "supply": 10**21}
    assert ("msg.sender is the factory" in plan.run.err) == bool(flags)


def test_runtime_hash_of_a_second_contract_is_exact_on_the_embedded_chain(project):
    with serving(0):
        arguments = json.dumps({"Counter": [5, ""], **TOKEN})
        plan = shiftora("preview", "Counter", "Token", "--args", arguments, "--json").json
        run = shiftora("deploy", "deployments/preview-1337.json", "--authorize", plan["digest"])
    assert run.status == 0, run.err
    deployed = json.loads(Path("deployments/1337.json").read_text())["contracts"]
    assert deployed["Token"]["runtime_hash"] == plan["contracts"]["Token"]["runtime_hash"]


def test_kept_files_stand_alone_and_name_no_folder_of_this_machine(project, bare):
    previewed(bare, project / "contracts/Token.vy", **TOKEN).deployed()
    shutil.rmtree(project / "contracts")
    for file in (*project.glob("builds/*"), *project.glob("manifest*/**/*.json"), bare.manifest):
        assert not any(part in file.read_text() for part in ("site-packages", project.name))
    build = Contracts.load(bare.manifest).build_at(bare.at("Token"))
    assert {"contracts/Token.vy", "snekmate/tokens/erc20.vy"} < set(build.sources)
    command = [Path(sys.executable).with_name("vyper"), "--standard-json"]
    compiled = subprocess.check_output([*command, project / "manifest-sources/Token.json"])
    token = json.loads(compiled)["contracts"]["contracts/Token.vy"]["Token"]
    assert token["evm"]["bytecode"]["object"] == "0x" + build.init_code.hex()


@pytest.mark.parametrize("flags", [(), ("--salt", "01")])
def test_constructor_may_use_an_earlier_contract_of_the_same_preview(project, bare, flags):
    counter = address_of(bare, "Counter", flags=flags, Counter=[5, ""])
    plan = previewed(bare, "Counter", "Caller", flags=flags, Counter=[5, ""], Caller=[counter])
    caller = plan.fields["contracts"]["Caller"]
    deploying = plan.deploy()
    assert caller["runtime_hash"] == code_hash(bare, caller["address"])
    hash_ = deploying.json["contracts"]["Caller"]["transaction_hash"]
    used = int(bare.rpc("eth_getTransactionReceipt", hash_)["gasUsed"], 16)
    assert used <= caller["gas"] <= used * 1.1


def test_immutable_read_from_a_contract_that_changed_since_is_refused(project, bare):
    counter = previewed(bare, "Counter", Counter=[5, ""]).deployed()["contracts"]["Counter"]
    plan = previewed(bare, "Caller", Caller=[counter["address"]])
    bare.send(OTHER, to=counter["address"], data=keccak(text="bump()")[:4])
    assert "the constructor of Caller sets other immutables" in plan.refused()
    manifest = previewed(bare, "Caller", Caller=[counter["address"]]).deployed()
    first, second, _its_proxy = manifest["contracts"]
    assert (first, second) == ("Counter", "Caller")


@pytest.mark.parametrize(
    "source", ["timestamp", "week", "number", "prevhash", "gas price", "balance"]
)
def test_immutable_that_depends_on_the_block_is_unknown_and_no_caution(project, bare, source):
    plan = previewed(bare, "Clock", Clock=[source, 2**64])
    assert plan.fields["contracts"]["Clock"]["runtime_hash"] is None
    assert plan.run.json["cautions"] == []
    run = plan.deploy()
    clock = run.json["contracts"]["Clock"]
    assert clock["runtime_hash"] == code_hash(bare, clock["address"])


def test_deadline_that_is_only_compared_with_the_time_leaves_the_hash_known(project, bare):
    now = int(bare.rpc("eth_getBlockByNumber", "latest", False)["timestamp"], 16)
    plan = previewed(bare, "Clock", Clock=["chain", now + 3600])
    clock = plan.deployed()["contracts"]["Clock"]
    assert plan.fields["contracts"]["Clock"]["runtime_hash"] == clock["runtime_hash"]


@pytest.mark.parametrize("flags", [(), ("--salt", "01")])
def test_constructor_that_reverts_is_refused_with_its_reason_as_text(project, bare, flags):
    arguments = json.dumps({"Counter": [101, "too \x1b[31m[bold]high"]})
    run = bare.run("preview", "Counter", "--args", arguments, "--sender", WALLET.address, *flags)
    assert (run.status, run.err.count("\n"), "\x1b" in run.err) == (1, 1, False)
    assert r"(deploy Counter): the call would revert: too \x1b[31m[bold]high" in run.err


def test_arguments_are_shown_by_name_and_stay_text(project):
    run = shiftora("preview", "Counter", "--args", '{"Counter": [1e1, "é[red]\\u009b\\n"]}')
    assert r'Counter(start=10, note="é[red]\x9b\n")' in run.out


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["Counter"], "for Counter: constructor(uint256 start, string note) takes 2 arguments"),
        (["Counter", "--args", '{"Counter": [-1, ""]}'], "argument start (uint256)"),
        (["Counter", "--args", '{"counter": []}'], "names counter, but the preview is of Counter"),
        (["Counter", "--args", "[5]"], "not a JSON object"),
        (["Counter", "--args", '{"Counter": 5}'], "a list for each contract"),
        (["Counter", "--args", "{Counter"], "not complete, valid JSON"),
        (["Sudoku", "--args", '{"Sudoku": [1]}'], "takes 0 arguments, not 1"),
        (["Counter", "contracts/Counter.vy"], "two of the contracts are named Counter"),
        (["Missing"], "there is no contract 'Missing'"),
        (["contracts/Missing.vy"], "no such file"),
    ],
)
def test_bad_input_gets_one_line_and_no_preview(project, arguments, named):
    run = shiftora("preview", *arguments)
    assert (run.status, run.err.count("\n"), named in run.err) == (2, 1, True), run.err
    assert not Path("deployments").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("@external\ndef f():\n    x = 1\n", "A.vy:3:5: UndeclaredDefinition: 'x' has not been"),
        ("a: uint256\n@external\ndef f(:\n", "A.vy:4:1: SyntaxException: EOF in multi-line"),
        ("import broken\n", "broken.vy:2:4: UnknownType"),
    ],
)
def test_compile_error_is_one_line_with_its_place(text, said):
    Path("A.vy").write_text(text)
    Path("broken.vy").write_text("a: uint256\nb: uint257\n")
    run = shiftora("preview", "A.vy")
    assert (run.status, run.err.count("\n"), said in run.err) == (2, 1, True), run.err


def test_without_a_compiler_it_says_how_to_get_one(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    run = shiftora("preview", PROJECT / "contracts/Counter.vy")
    assert (run.status, "pip install vyper" in run.err) == (2, True)


def test_source_edited_after_its_preview_is_refused_and_one_that_is_absent_is_not(project, bare):
    plan = previewed(bare, "Counter", Counter=[5, ""])
    module = project / "contracts/modules/limits.vy"
    module.write_text(module.read_text().replace("100", "200"))
    assert "contracts/modules/limits.vy has changed since Counter was previewed" in plan.refused()
    shutil.rmtree(project / "contracts")
    assert list(plan.deployed()["contracts"]) == ["Counter"]


def test_kept_build_that_is_altered_or_missing_is_never_used(project, bare):
    plan = previewed(bare, "Counter", Counter=[5, ""])
    plan.deployed()
    manifest, (file,) = documents.load(Manifest, bare.manifest), project.glob("builds/*")
    file.write_text(file.read_text().replace('"name": "start"', '"name": "limit"'))
    assert "was altered" in plan.refused()
    with pytest.raises(Refused, match="was altered"):
        builds_of(manifest, "Counter", bare.manifest)
    file.unlink()
    assert "the build of Counter is missing" in plan.deploy().err
    assert builds_of(manifest, "Counter", bare.manifest) == []


def test_preview_that_shows_other_arguments_than_it_sends_is_refused(project, bare):
    plan = previewed(bare, "Counter", Counter=[5, ""])
    contracts = plan.fields["contracts"]
    contracts["Counter"]["arguments"]["start"] = 6
    edit(plan.path, contracts=contracts)
    assert "Counter arguments does not follow" in plan.refused()


def test_own_contract_is_never_taken_for_the_game_of_its_name(bare, tmp_path):
    tiles = current_build("ShiftoraTiles")
    for path, text in tiles.sources.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)
    same = Previewed(bare, tiles.source_path).fields
    assert (same["contracts"]["ShiftoraTiles"]["build_hash"], Path("builds").exists()) == (
        None,
        False,
    )

    Path(tiles.source_path).write_text(tiles.sources[tiles.source_path] + "# Mine.\n")
    assert "is the packaged contract" in Previewed(bare, "ShiftoraTiles").run.err
    own = Previewed(bare, tiles.source_path).deployed()["contracts"]["ShiftoraTiles"]
    assert own["runtime_hash"] == tiles.runtime_hash
    contracts = Contracts.load(bare.manifest)
    assert (games_of(contracts), contracts.build_at(own["address"]).number) == ({}, 0)
    assert "is your own, not the game" in bare.write("tiles", "reset").err


def test_contract_for_an_older_evm_deploys_on_a_chain_that_has_no_later_one(tmp_path):
    Path("Old.vy").write_bytes(b"# pragma evm-version paris\r\ncount: public(uint256)\r\n")
    with network(tmp_path, "--hardfork", "paris") as old:
        plan = Previewed(old, "Old.vy")
        assert plan.fields["settings"] == {"optimize": "gas", "evm_version": "paris"}
        assert list(plan.deployed()["contracts"]) == ["Old"]


def test_code_that_comes_out_other_than_previewed_gets_no_manifest_entry(project, bare, home):
    counter = previewed(bare, "Counter", Counter=[5, ""]).deployed()["contracts"]["Counter"]
    plan = previewed(bare, "Caller", Caller=[counter["address"]])

    def race(_, forward):
        bare.send(OTHER, to=counter["address"], data=keccak(text="bump()")[:4])
        return forward()

    bare.proxy.on("eth_sendRawTransaction", race, times=1)
    run = plan.deploy()
    assert "the constructor of Caller sets other immutables" in run.err
    assert (run.status, journal_entries(home)) == (1, [])
    # The proxy that Caller's constructor made is as previewed.
    assert list(json.loads(bare.manifest.read_text())["contracts"]) == ["Counter", "Counter_proxy"]
