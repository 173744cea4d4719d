"""`shiftora serve` as a process: which flags turn the chain on."""

import pytest

from shiftora.workflows.connect import port_file
from tests.support.cli import shiftora
from tests.web.api.serving import assert_problem, serving
from tests.web.page.wallet import PLAYER


def test_local_chain_is_shared_with_the_command_line_and_nobody_else(home, monkeypatch):
    monkeypatch.setenv("SHIFTORA_DEPLOYMENT", "ignored.json")
    with serving(home, "--local-chain") as api:
        monkeypatch.delenv("SHIFTORA_DEPLOYMENT")
        account = api.get("/deployment").json()["development_account"]
        assert shiftora("tiles", "reset", "--yes").status == 0
        assert api.get(f"/chain/accounts/{account}/tiles").json()["board"] == "123406758"

        with serving(home) as plain:
            assert plain.get("/deployment").json() is None

        for encoding in ("utf-8", "utf-16"):  # either would crash a server that holds py-evm
            deep = ("[" * 120_000).encode(encoding)
            answer = api.post("/games", content=deep, headers={"Content-Type": "application/json"})
            assert_problem(answer, 400, "not JSON")

        api.process.terminate()
        assert api.process.wait(60) == 0
        assert not port_file().exists()


def test_deployment_comes_from_the_environment(home, node, monkeypatch):
    monkeypatch.setenv("SHIFTORA_RPC", node.url)
    monkeypatch.setenv("SHIFTORA_DEPLOYMENT", str(node.manifest))
    node.relay.down = True  # it starts all the same
    with serving(home) as api:
        told = api.get("/deployment").json()
        node.relay.down = False

        assert (told["chain_id"], told["development_account"]) == (31337, None)
        assert api.get(f"/chain/accounts/{PLAYER.address}/history").json()["consistent"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--local-chain", "--rpc", "URL"], "name no others"),
        (["--deployment", "missing.json", "--rpc", "URL"], "cannot read missing.json"),
        (["--deployment", "MANIFEST"], "no node"),
        (["--rpc", "URL"], "no deployment"),
    ],
)
def test_incomplete_chain_flags_are_refused(node, flags, words):
    named = {"URL": node.url, "MANIFEST": node.manifest}
    run = shiftora("serve", "--port", 0, *(named.get(flag, flag) for flag in flags))

    assert run.status == 2
    assert words in run.err
