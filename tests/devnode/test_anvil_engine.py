"""`shiftora chain --engine anvil` in a process of its own, as a user runs it."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import requests

from shiftora import loopback
from shiftora.devnode.anvil_chain import running
from shiftora.errors import Refused
from shiftora.rpc.node import Node
from shiftora.workflows.connect import is_development, local_node, port_file
from tests.devnode.traffic import DEV0, STRANGER, Client, request
from tests.support.anvil import anvil
from tests.support.browser import chromium
from tests.support.cli import shiftora
from tests.support.programs import ROOT, foundry
from tests.web.api.serving import serving

COMMAND = [sys.executable, "-m", "shiftora", "chain", "--engine", "anvil"]
KEY = "Zq81SecretKey"


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    folders = [foundry("anvil").parent, Path(sys.executable).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@contextmanager
def chain(*flags):
    """Yield the URL and the process."""
    command = [*COMMAND, "--port", "0", "--", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            first = process.stdout.readline()
            assert first.startswith("Serving http://127.0.0.1:"), first
            yield re.search(r"http://[\d.:]+", first)[0], process
        finally:
            process.terminate()
            process.wait()


def refusal(*flags):
    run = shiftora("chain", "--engine", "anvil", "--port", "0", "--", *flags)
    return run.status, run.out + run.err


def test_commands_and_the_page_find_anvil_until_it_stops(home):
    with chain() as (url, process):
        node = Client.at(url)
        snapshot = node("evm_snapshot")
        assert shiftora("tiles", "reset", "--yes", "--json").json["verdict"] == "matched"
        assert shiftora("tiles", "show", "--rpc", url, "--json").json["round"] == 1
        node("evm_revert", snapshot)
        assert shiftora("tiles", "show", "--json").json["round"] == 0
        with serving(home, "--rpc", url) as api:
            assert api.get("/deployment").json()["chain_id"] == 31337
    assert (process.returncode, list(home.glob("local-chain*"))) == (0, [])
    with pytest.raises(requests.ConnectionError):
        node("eth_chainId")


def test_the_ape_suite_of_the_manual_passes_against_it():
    page = (ROOT / "docs/testing.md").read_text()
    suite, config = (re.search(rf"(?s)```{kind}\n(.*?)```", page)[1] for kind in ("python", "yaml"))
    Path("tests").mkdir()
    Path("tests/test_tiles.py").write_text(suite)
    with chain() as (url, _):
        Path("ape-config.yaml").write_text(config.replace("http://127.0.0.1:8545", url))
        command = re.search(r"(?m)^ape test .*", page)[0]
        done = subprocess.run(command.split(), capture_output=True, text=True)
        assert "2 passed" in done.stdout, done.stdout + done.stderr
        assert shiftora("tiles", "show", "--json").json["round"] == 0  # Ape took its writes back


def test_a_fork_gets_a_development_id_and_its_url_goes_nowhere(tmp_path):
    with anvil("--chain-id", "1") as upstream:
        Client.at(upstream)("anvil_setBalance", STRANGER, "0x7")
        Client.at(upstream)("evm_mine")
        flags = ["--fork-url", f"{upstream}/?key={KEY}", "--dump-state", "state.json"]
        with chain(*flags) as (url, process):
            assert Client.at(url)("eth_getBalance", STRANGER, "latest") == "0x7"
            assert (
                shiftora("tiles", "reset", "--sender", "dev0", "--out", "review.json").status == 0
            )
            assert shiftora("submit", "review.json", "--yes").status == 0
            assert json.loads(Path("review.json").read_text())["chain_id"] == 31337
            stored = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
            process.terminate()
            printed = process.stdout.read()
        assert Client.at(upstream)("eth_getTransactionCount", DEV0.address, "latest") == "0x0"
    stored += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert Path("state.json").exists()
    assert not any(KEY.encode() in content for content in [printed.encode(), *stored])


@pytest.mark.parametrize("form", ["--fork-url http://{}", "--fork-url={}", "-f{}", "http://{}"])
def test_a_fork_that_fails_is_reported_without_its_url(form):
    flags = form.format(f"127.0.0.1:{loopback.reserved(0)}/v2/{KEY}").split()
    status, said = refusal(*flags, *(["--retries", "0"] if form.startswith("-") else []))
    assert (status, "anvil stopped: " in said, KEY in said) == (1, True, False)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--host 127.0.0.2", "127.0.0.1 only"),
        ("--host=127.0.0.1,127.0.0.2", "127.0.0.1 only"),
        ("-p 9", "--port before the --"),
        ("--chain-id 1", "31337 or 1337"),
        ("--chain-id=10", "31337 or 1337"),
        ("--chain-id", "31337 or 1337"),
        ("--config-out config.json", "a fork's URL"),
    ],
)
def test_a_flag_that_would_break_a_promise_is_refused(flags, cause):
    status, said = refusal(*flags.split())
    assert (status, cause in said) == (2, True)


def test_anvil_takes_no_abbreviation_of_a_refused_flag():
    with (
        pytest.raises(Refused, match="unexpected argument '--hos'"),
        running(0, ["--hos", "127.0.0.2"]),
    ):
        pass


def test_neither_the_environment_nor_a_web_site_widens_who_can_call(monkeypatch):
    monkeypatch.setenv("ANVIL_IP_ADDR", "127.0.0.2")
    with running(0, ["--allow-origin=https://mine.example"]) as (port, _):

        def status(**headers):
            url = f"http://127.0.0.1:{port}"
            return requests.post(url, json=request("evm_mine"), headers=headers).status_code

        assert status(Origin="https://shiftora.example") == status(Host="shiftora.example") == 403
        assert Client.at(f"http://127.0.0.1:{port}")("eth_blockNumber") == "0x0"
        for origin in ("http://localhost:5173", "https://mine.example", "Titanoboa/0.2.8"):
            assert status(Origin=origin) == 200


def test_a_page_opens_a_websocket_to_a_plain_anvil_but_to_neither_port_of_the_chain():
    opens = """port => new Promise(done => {
        const socket = new WebSocket(`ws://127.0.0.1:${port}`);
        socket.onopen = () => done(true);
        socket.onerror = () => done(false);
    })"""
    with anvil() as plain, running(0) as (port, hidden), chromium() as browser:
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{port}")
        ports = int(plain.rpartition(":")[2]), port, hidden.port
        assert [page.evaluate(opens, each) for each in ports] == [True, False, False]


def test_two_chains_run_side_by_side():
    with running(0) as (first, _), running(0) as (second, _):
        Client.at(f"http://127.0.0.1:{first}")("evm_mine")
        assert Client.at(f"http://127.0.0.1:{second}")("eth_blockNumber") == "0x0"


def test_no_answer_holds_the_url_of_a_fork():
    with ExitStack() as upstream:
        url = upstream.enter_context(anvil())
        with running(0, ["--fork-url", f"{url}/?key={KEY}", "--retries", "0"]) as (port, _):
            node = Client.at(f"http://127.0.0.1:{port}")
            assert node("anvil_nodeInfo")["forkConfig"]["forkUrl"] == "<URL>"
            upstream.close()
            failed = node.handle(request("eth_getStorageAt", STRANGER, "0x1", "latest"))
            answers = [node("anvil_nodeInfo"), node("anvil_metadata"), failed["error"]]
    assert KEY not in json.dumps(answers)


def test_the_games_are_deployed_though_anvil_neither_mines_nor_funds_their_deployer():
    with chain("--no-mining", "--mnemonic-random", "--chain-id", "1337") as (url, _):
        assert shiftora("tiles", "show", "--json").json["round"] == 0
        assert Client.at(url)("anvil_getAutomine") is False


def test_it_is_noticed_when_anvil_dies():
    with running(0) as (_, started):
        started.process.send_signal(signal.SIGKILL)
        started.process.wait()
        with pytest.raises(Refused, match="anvil stopped: exit status -9"):
            started.require_running()


def test_a_port_file_left_by_a_killed_chain_does_not_lead_to_another_anvil(home):
    with anvil() as url:
        home.mkdir()
        port_file().write_text(url.rpartition(":")[2])
        assert local_node() is None


def test_a_busy_port_is_named():
    with loopback.bind(0) as busy:
        run = shiftora("chain", "--engine", "anvil", "--port", busy.getsockname()[1])
    assert (run.status, "cannot listen on port" in run.err) == (2, True)


def test_without_anvil_it_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    status, said = refusal()
    assert (status, "install Foundry" in said) == (2, True)


def test_the_embedded_chain_takes_no_flags_and_repeats_none():
    run = shiftora("chain", "--", "--fork-url", KEY)
    assert (run.status, "--engine anvil" in run.err, KEY in run.err) == (2, True, False)


@pytest.mark.parametrize(
    ("client", "chain_id", "on_loopback", "signs"),
    [
        ("anvil/v1.7.1", 31337, True, True),
        ("anvil/v1.7.1", 1337, True, True),
        ("HardhatNetwork/3.18.0/@nomicfoundation/edr/0.12.0", 31337, True, True),
        ("anvil/v1.7.1", 1, True, False),
        ("anvil/v1.7.1", 31337, False, False),
        ("HardhatNetwork/3.18.0/@nomicfoundation/edr/0.12.0", 11155111, True, False),
        ("Geth/v1.16.0-stable", 1337, True, False),
        (None, 31337, True, False),
    ],
)
def test_development_accounts_sign_for_a_known_client_and_id_on_loopback(
    client, chain_id, on_loopback, signs
):
    results = {"web3_clientVersion": client, "eth_chainId": hex(chain_id)}

    def answer(batch):
        return [{"id": each["id"], "result": results[each["method"]]} for each in batch]

    assert is_development(Node(answer, "stand-in", on_loopback)) is signs
