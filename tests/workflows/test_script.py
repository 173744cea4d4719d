"""Recording a deploy script: real ones, and each way that one goes wrong."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from shiftora.errors import BadInput, Refused
from shiftora.evidence.creation import created_address
from shiftora.evidence.plan import Step
from shiftora.rpc.node import Node
from shiftora.workflows.predict import recorder, script
from tests.support import forge
from tests.support.network import OTHER, WALLET, until
from tests.support.programs import ROOT, foundry
from tests.support.proxy import error
from tests.support.safe import Safe
from tests.support.simulating import call, creation

UNFUNDED = "0x00000000000000000000000000000000DeaDBeef"
KEY = "a-providers-secret-key"
PAY = f"cast send --unlocked {OTHER.address} --value"
SCRIPTS = ROOT / "tests/fixtures/scripts"
APE = "ape run with_ape --network ethereum:local:foundry"
FORGE = "forge script script/Deploy.s.sol --rpc-url $ETH_RPC_URL --broadcast --unlocked"
FORGE += " --sender $ETH_FROM"
ENDLESS = "sleep 600 & echo $! > child; echo waiting; wait"


@pytest.fixture
def record(bare, with_anvil, monkeypatch, tmp_path):
    shutil.copytree(SCRIPTS, tmp_path, dirs_exist_ok=True)
    for folder in (foundry("cast").parent, Path(sys.executable).parent):
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))

    def run(command, sender=WALLET.address, timeout=120, passed_on=()):
        try:
            return script.steps_from_script(
                Node.at(f"{bare.proxy.url}/{KEY}"), sender, command, timeout, passed_on
            )
        finally:
            assert not [each for each in bare.proxy.requests if "send" in each["method"]]

    return run


@pytest.fixture
def preview(record, bare):
    def run(command, sender=WALLET.address):
        return bare.run("preview", "--run", command, "--sender", sender, "--out", "preview.json")

    return run


@pytest.fixture(scope="module")
def forge_build(tmp_path_factory):
    project = shutil.copytree(SCRIPTS / "forge", tmp_path_factory.mktemp("forge") / "project")
    forge.run_forge(project, "build")
    return project, forge.environment()


@pytest.fixture
def in_forge_project(forge_build, record, monkeypatch, tmp_path):
    project, variables = forge_build
    shutil.rmtree(tmp_path / "contracts")
    shutil.copytree(project, tmp_path, dirs_exist_ok=True)
    for name, value in variables.items():
        monkeypatch.setenv(name, value, prepend=os.pathsep if name == "PATH" else None)


def deploying(name):
    """A command that creates a contract of timed/, and its address."""
    code = creation(SCRIPTS / "timed" / f"{name}.vy").data.hex()
    return f"cast send --unlocked --create 0x{code}", created_address(WALLET.address, 0)


def runs(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return bool(state.strip()) and not state.strip().startswith(b"Z")


@pytest.mark.parametrize(
    "command",
    [
        APE,
        "python with_boa.py",
        "python with_web3.py",
        "sh with_cast.sh",
    ],
)
def test_each_framework_gives_the_same_steps_for_a_sender_with_no_ether(record, command):
    recording = record(command, UNFUNDED)
    first, filling = recording.steps
    assert recording.cautions == []
    assert (first.to, first.value, first.data[-32:]) == (None, 0, (5).to_bytes(32))
    assert filling == call(created_address(UNFUNDED, 0), "fill(uint256)", 7, value=3)


def test_ape_does_not_sign_for_a_development_account(record):
    assert len(record(APE, DEVELOPMENT_ACCOUNTS[0].address).steps) == 2


def test_safe_sees_its_true_balance_pays_no_fees_and_may_lack_ether(record, bare):
    safe, look = Safe(bare).address, "cast balance $ETH_FROM >> seen"
    bare.fund(safe, 10)
    recording = record(f"{look}; {PAY} 3; {look}; {PAY} 8; {look}", safe)
    assert recording.steps == [Step(OTHER.address, 3, b""), Step(OTHER.address, 8, b"")]
    assert (Path("seen").read_text().split(), recording.cautions) == (["10", "7", "0"], [])


def test_sender_with_no_ether_sees_none_and_is_told_its_shortfall(preview):
    run = preview(f"{PAY} 2ether && cast balance $ETH_FROM > seen", UNFUNDED)
    assert (run.status, Path("seen").read_text().strip()) == (0, "0")
    assert 2 * 10**18 < int(run.json["shortfall"]) < 3 * 10**18


def test_titanoboa_is_run_again_with_ether_for_a_constructor_that_takes_some(record):
    source = "@deploy\n@payable\ndef __init__():\n    pass\n"
    connect = Path("with_boa.py").read_text().partition("box = ")[0]
    Path("paying.py").write_text(f"{connect}boa.loads({source!r}, value=4)")
    recording = record("python paying.py", UNFUNDED)
    assert [step.value for step in recording.steps] == [4]
    assert ["was run again" in each for each in recording.cautions] == [True]


def test_titanoboa_neither_reads_nor_leaves_a_cache_of_the_fork(record):
    own = Path("home/.cache/titanoboa/fork/chainid_0x1-sqlite.db")
    own.parent.mkdir(parents=True)
    own.write_text("the user's")
    record("python with_boa.py")
    for path, old, new in (("with_boa.py", ", 5)", ", 6)"), ("contracts/Box.vy", "to add", "")):
        Path(path).write_text(Path(path).read_text().replace(old, new))
    assert record("python with_boa.py").steps[1].data[-1] == 8
    assert (list(own.parent.iterdir()), own.read_text()) == ([own], "the user's")


def test_script_reads_and_writes_the_users_home(record):
    Path("home/amount").write_text("6")
    writes = "echo a > ~/new; mkdir ~/.cache/tool; echo b > ~/.cache/tool/new; echo 7 >> ~/amount"
    assert record(f"{PAY} $(cat ~/amount); {writes}").steps[0].value == 6
    written = [Path("home", name).read_text() for name in ("new", ".cache/tool/new", "amount")]
    assert written == ["a\n", "b\n", "67\n"]


@pytest.mark.usefixtures("in_forge_project")
def test_forge_script_is_previewed_and_leaves_the_users_broadcasts_as_they_were(preview):
    earlier = [Path(top, "Deploy.s.sol/31337/run-latest.json") for top in ("broadcast", "cache")]
    for path in earlier:
        path.parent.mkdir(parents=True)
        path.write_text("{}")
    run = preview(FORGE)
    assert run.status == 0, run.out
    assert [step["value"] for step in run.json["steps"]] == ["0", str(10**18), *["0"] * 8]
    assert json.loads(Path("preview.json").read_text())["script_cautions"] == []
    for path in earlier:
        assert (list(path.parent.iterdir()), path.read_text()) == ([path], "{}")


@pytest.mark.usefixtures("in_forge_project")
def test_forge_script_of_a_sender_with_no_ether_shows_its_shortfall(preview):
    run = preview(FORGE, UNFUNDED)
    assert run.status == 0, run.out
    assert int(run.json["shortfall"]) > 10**18
    assert "was run again" in json.loads(Path("preview.json").read_text())["script_cautions"][0]
    assert not Path("broadcast").exists()


@pytest.mark.usefixtures("in_forge_project")
def test_time_that_forge_took_from_its_own_run_of_a_step_is_refused(preview):
    run = preview(f"{FORGE} --sig 'carry()'")
    assert (run.status, "step 3 uses a value of step 2 that will differ" in run.out) == (1, True)


def test_id_that_holds_the_forks_clock_is_refused(preview):
    deploy, grants = deploying("Grants")
    send = f"cast send --unlocked {grants}"
    opened = f"{deploy}; {send} 'open(uint256)' 7; {send} 'approve(bytes32)'"
    run = preview(f"{opened} $(cast call {grants} 'last()')")
    assert (run.status, "step 3 uses a value of step 2 that will differ" in run.out) == (1, True)
    assert not Path("preview.json").exists()
    assert preview(f"{opened} $(cast keccak own)").status == 0


@pytest.mark.parametrize(
    ("cheat", "wait"),
    [("anvil_mine 30", "30 blocks"), ("anvil_mine 30 120", r"30 blocks and 3,\d\d\d seconds")],
)
def test_step_that_needs_a_wait_is_refused_with_the_wait(preview, cheat, wait):
    deploy, dial = deploying("Dial")
    send = f"cast send --unlocked {dial}"
    run = preview(f"{deploy}; {send} 'queue(uint256)' 7; cast rpc {cheat}; {send} 'settle()'")
    assert run.status == 1
    assert re.search(f"step 3 .*too early.*the script let {wait} pass before it", run.out)


def test_each_kind_of_cheat_gives_one_caution(record):
    cheats = ["evm_increaseTime 3600", "evm_mine", "anvil_mine", f"anvil_setBalance {UNFUNDED} 0x1"]
    recording = record("; ".join([f"{PAY} 1", *(f"cast rpc {it}" for it in cheats), f"{PAY} 2"]))
    did = [each.partition(" on its fork")[0] for each in recording.cautions]
    assert did == [
        f"the script {it}" for it in ("moved the clock", "mined blocks", "set a balance")
    ]
    assert recording.wait_before(0) is None
    assert re.fullmatch(r"2 blocks and 3,\d\d\d seconds", recording.wait_before(1))


def test_transactions_that_arrive_out_of_order_are_put_in_order(record, monkeypatch):
    monkeypatch.setattr(recorder, "_SECONDS_FOR_AN_EARLIER_NONCE", 60)
    command = f"{PAY} 2 --nonce 1 --gas-limit 21000 & sleep 0.5; {PAY} 1 --nonce 0; wait"
    assert [step.value for step in record(command).steps] == [1, 2]


def test_script_that_outlasts_the_nodes_state_goes_on_with_a_caution(record, bare):
    start = bare.rpc("eth_blockNumber")

    def dropped_when_asked(params, forward):
        if params != [UNFUNDED.lower(), start]:
            return forward()
        if bare.rpc("eth_blockNumber") == start:
            bare.mine(20)
        return error("historical state 0x12 is not available")

    bare.fund(UNFUNDED, 9)
    bare.proxy.on("eth_getBalance", dropped_when_asked)
    recording = record(f"{PAY} $(cast balance {UNFUNDED})")
    assert recording.steps[0].value == 9
    assert f"dropped the state of block {int(start, 16)}" in recording.cautions[0]


SECRETS = ["PRIVATE_KEY", "ETHERSCAN_API_KEY", "db_password", "MNEMONIC", "GH_TOKEN", "DEPLOYER_PK"]


def test_script_has_only_the_secrets_that_are_passed_on(record, monkeypatch):
    for name in [*SECRETS, "MY_SECRET", "PKG_PATH"]:
        monkeypatch.setenv(name, f"value-of-{name}")
    with pytest.raises(Refused) as refusal:
        record("env > seen; echo $GH_TOKEN; exit 1", passed_on=["GH_TOKEN"])
    seen = Path("seen").read_text()
    assert sorted(re.findall(r"value-of-(\w+)", seen)) == ["GH_TOKEN", "PKG_PATH"]
    assert "MNEMONIC" not in seen
    named = [name for name in [*SECRETS, "MY_SECRET"] if name not in str(refusal.value)]
    assert (named, "value-of" in f"{refusal.value}{refusal.value.facts}") == (["GH_TOKEN"], False)


@pytest.mark.parametrize(
    ("name", "words"), [("A_KEY=hunter2", "is set, without its value$"), ("RPC_KEY", "real node")]
)
def test_variable_that_cannot_be_passed_on_is_refused(record, monkeypatch, name, words):
    monkeypatch.setenv("RPC_KEY", KEY)
    with pytest.raises(BadInput, match=words):
        record("true", passed_on=[name])


def test_what_the_script_takes_back_is_no_step(record):
    undone = f'id=$(cast rpc evm_snapshot); {PAY} 2; cast rpc evm_revert "$id"'
    assert [step.value for step in record(f"{PAY} 1; {undone}; {PAY} 3").steps] == [1, 3]


def test_more_steps_ask_no_more_of_the_node(record, bare):
    def requests(steps):
        bare.proxy.requests.clear()
        record("; ".join([f"{PAY} 1"] * steps))
        return len(bare.proxy.requests)

    assert requests(5) == requests(1)


def test_script_reads_the_chains_own_history(record, bare):
    hash_ = bare.send(OTHER, to=WALLET.address, value=8)
    (step,) = record(f"{PAY} $(cast tx {hash_} value)").steps
    assert step.value == 8


def test_url_is_taken_from_every_variable(record, bare, monkeypatch):
    url = bare.proxy.url
    secrets = {"A": f"{url}/{KEY}", "B": f"--rpc={url.replace('127.0.0.1', 'localhost')}", "C": KEY}
    for name, value in (secrets | {"KEPT": "http://127.0.0.1:1"}).items():
        monkeypatch.setenv(f"MY_{name}", value)
    record(f"env > seen; cast rpc anvil_nodeInfo >> seen; {PAY} 1")
    seen = Path("seen").read_text()
    assert [line[:7] for line in seen.splitlines() if line.startswith("MY_")] == ["MY_KEPT"]
    assert KEY not in seen
    assert url not in seen


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (f"{PAY} 1; echo it broke >&2; exit 4", "exit status 4.*it broke"),
        ("no-such-program", "exit status 127.*not found"),
        ("echo all done", "sent no transaction.*all done"),
        (f"cast send --private-key {WALLET.key.hex()} {OTHER.address}", "signs with a key"),
        (f"{PAY} 1; {PAY} 1 --from {OTHER.address} || true", f"transaction 2 as {OTHER.address}"),
        ("cast send --unlocked --gas-limit 90000 --create 0x5f5ffd", "1, which reverted"),
        (f"cast rpc anvil_setCode {UNFUNDED} 0x00; {PAY} 1", "cheat code anvil_setCode"),
        (f"{PAY} 1 --nonce 9", "the nonce is 9, but the next one is 0"),
        (f"while true; do {PAY} 1; done", "more than 3 transactions"),
        ("yes", "printed more than 64 MiB"),
        (r"printf '\033[31mred\033]0;title\007\377'; exit 1", r"ended: red\\x1b]0;title\\x07"),
    ],
)
def test_bad_script_is_refused_with_the_cause(record, monkeypatch, command, words):
    monkeypatch.setattr(recorder, "MAX_STEPS", 3)
    with pytest.raises(Refused, match=words):
        record(command)


def test_script_that_hangs_is_ended_with_its_children(record):
    with pytest.raises(Refused, match=r"did not finish within 1 second.*waiting"):
        record(ENDLESS, timeout=1)
    until(lambda: not runs(Path("child").read_text().strip()))


def test_nothing_outlives_a_command_that_is_killed(record, bare):
    arguments = f"Node.at({bare.proxy.url!r}), {WALLET.address!r}, {ENDLESS!r}, 600"
    code = f"from {script.__name__} import *; steps_from_script({arguments})"
    (temporary := Path("temporary").absolute()).mkdir()
    Path("home/notes").write_text("kept")
    env = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen([sys.executable, "-c", code], env=env) as command:
        child = until(lambda: Path("child").exists() and Path("child").read_text().strip())
        started = subprocess.check_output(["pgrep", "-P", str(command.pid)], text=True).split()
        command.kill()
    assert len(started) == 4  # anvil, the script, and a watchdog for each
    until(lambda: not any(map(runs, [child, *started])))
    assert (list(temporary.iterdir()), Path("home/notes").read_text()) == ([], "kept")


def test_without_anvil_the_error_says_how_to_get_it(bare, without_anvil):
    with pytest.raises(BadInput, match="npm install --global @foundry-rs/anvil"):
        script.steps_from_script(Node.at(bare.proxy.url), WALLET.address, "true", 1)
