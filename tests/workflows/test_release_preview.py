"""The preview of a script's steps: what it names, what it points out, and what it refuses."""

import json
import re
import shutil
from pathlib import Path

import pytest
from eth_abi import encode

from shiftora.builds.compiler import compile_file
from shiftora.builds.registry import current_build
from shiftora.evidence.creation import FACTORY
from tests.support.cli import shiftora
from tests.support.forging import forge
from tests.support.network import OTHER, WALLET
from tests.support.protocol import EXAMPLE, NEW_OWNER, Steps, calldata, init_code, returning
from tests.support.safe import Safe
from tests.support.tampering import survivors, unexcused

NAMES = ["Token", "Vault", "Pool_blueprint", "PoolFactory", "Pool", "Pool_2"]


def test_it_names_every_contract_and_says_what_the_views_will_answer(planned):
    fields = json.loads(Path("preview.json").read_text())
    assert (list(fields["contracts"]), fields["broadcast"], planned.nonce()) == (NAMES, False, 0)
    assert all(step.keys() >= {"to", "value", "data", "events"} for step in fields["steps"])
    assert fields["contracts"]["Pool_2"]["arguments"]["basis_points"] == 30
    changes = {(c["contract"], c["view"]): (c["before"], c["after"]) for c in fields["changes"]}
    assert changes["Vault", "owner"] == (None, NEW_OWNER)
    assert changes["PoolFactory", "count"] == (None, 2)


def test_it_reads_like_a_plan(planned):
    text = Steps(planned).whole_protocol().shown().out
    for line in (
        "2. deploy Vault",
        "Vault(asset=Token, owner=deployer) at 0x",
        "5. call PoolFactory.create_pool(token=Token, fee=5)",
        "PoolCreated(pool=Pool_2, fee=30) from PoolFactory",
        "unlocks is the block's time + 86400",
        "a blueprint from contracts/Pool.vy",
        "Vault     +0.0000000000000001 EXM (token Token)",
        "deployer keeps no right that these steps show",
        f"{NEW_OWNER} gets Vault.owner",
        "Afterwards\n  Token.decimals: 18\n  Vault.token: Token\n",
        f"the argument owner in step 10 is {NEW_OWNER}, which has no code and no history",
    ):
        assert line in text, text
    assert planned.broadcasts == []


def test_markdown_has_the_digest_and_the_steps(planned):
    assert shiftora("verify", "preview.json", "--markdown", "plan.md").status == 0
    text = Path("plan.md").read_text()
    assert json.loads(Path("preview.json").read_text())["digest"] in text
    assert "7. `call Vault.set_cap(cap=500)`" in text


def test_markdown_replaces_only_its_own_file_and_is_not_written_of_a_false_preview(planned):
    Path("notes.md").write_text("# Mine\n")
    assert shiftora("verify", "preview.json", "--markdown", "notes.md").status == 1
    assert Path("notes.md").read_text() == "# Mine\n"
    for _ in range(2):
        assert shiftora("verify", "preview.json", "--markdown", "plan.md").status == 0
    forge(Path("preview.json"), contracts__Vault__arguments__owner=OTHER.address)
    assert shiftora("verify", "preview.json", "--markdown", "false.md").status == 1
    assert not Path("false.md").exists()


def test_users_text_stays_text(planned):
    name, steps = "`<b>x</b>``\n# @team \x1b[2J", Steps(planned)
    steps.deploy(
        "Token", ["string", "string", "address", "uint256"], [name, "|*", OTHER.address, 1]
    )
    run = steps.shown("--markdown", "plan.md")
    assert (run.status, "\x1b" in run.out) == (0, False)
    outside_code = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", Path("plan.md").read_text())
    assert not re.search(r"<b>|@team|\*|\x1b", outside_code)


def test_it_points_out_what_a_reviewer_must_not_miss(planned):
    steps = Steps(planned, salted=True)
    steps.create(returning(b"\x00"))
    steps.deploy("Vault", ["address"] * 2, [OTHER.address, FACTORY])
    steps.send(OTHER.address, value=15 * 10**17)
    steps.send(NEW_OWNER, calldata("upgrade()"))
    money, _, looked_out = steps.shown().out.partition("Look out")
    assert f"deployer -1.5 ETH {OTHER.address} +1.5 ETH" in " ".join(money.split())
    for caution in (
        "Unknown, at 0x",
        "Vault.owner will be the CREATE2 factory",
        f"the recipient in step 4 is {NEW_OWNER}, which has no code and no history",
        "step 4 calls a function of",
    ):
        assert caution in looked_out, looked_out
    assert f"is {OTHER.address}, which has no code" not in looked_out


def test_ether_that_leaves_a_contract_of_the_manifest_is_pointed_out(bare):
    Path("contracts").mkdir()
    purse = "@deploy\n@payable\ndef __init__():\n    pass\n"
    purse += "@external\ndef drain():\n    send(msg.sender, self.balance)\n"
    Path("contracts/Purse.vy").write_text(purse)
    first = Steps(bare)
    first.send(None, compile_file(Path("contracts/Purse.vy")).init_code, value=2 * 10**18)
    first.previewed().deployed()
    second = Steps(bare)
    second.call(bare.at("Purse"), "drain()")
    assert "Money, without fees deployer +2 ETH Purse -2 ETH" in " ".join(
        second.shown().out.split()
    )


def test_packaged_contracts_and_minimal_proxies_are_named(bare):
    steps, code = Steps(bare), current_build("ShiftoraTiles").init_code
    tiles = steps.create(code)
    steps.create(code)
    proxy = bytes.fromhex(f"363d3d373d3d3d363d73{tiles[2:]}5af43d82803e903d91602b57fd5bf3")
    steps.call(steps.create(returning(proxy)), "reset()")
    previewed = steps.previewed()
    assert list(previewed.deployed()["contracts"]) == [
        "ShiftoraTiles",
        "ShiftoraTiles_2",
        "ShiftoraTiles_proxy",
    ]
    assert bare.write("tiles", "reset").json["predicted_by"] == "rules"
    assert bare.run("audit", bare.manifest).status == 0


def test_init_code_that_does_more_than_return_a_blueprint_is_unknown(planned):
    steps, code = Steps(planned), bytes.fromhex("fe7100") + init_code("Pool")
    size = b"\x61" + len(code).to_bytes(2)
    steps.create(bytes.fromhex("5f5fa0") + size + bytes.fromhex("3d81600d3d39f3") + code)
    assert list(steps.previewed().fields["contracts"]) == ["Unknown"]


def test_step_that_would_revert_is_named(planned):
    steps = Steps(planned).whole_protocol()
    steps.list.append(steps.list[6])
    run = steps.shown("--out", "new.json")
    assert (run.status, "step 11" in run.err, "vault: not the owner" in run.err) == (1, True, True)
    assert not Path("new.json").exists()


def test_field_that_cannot_be_predicted_is_refused_until_it_is_varied(shop):
    steps = Steps(shop)
    steps.call(shop.at("Shop"), "price()")
    run = steps.shown()
    assert (run.status, "--vary Priced.gas_price" in run.err) == (1, True)
    vary = [
        flag for name in ("gas_price", "base_fee", "week") for flag in ("--vary", f"Priced.{name}")
    ]
    assert "--vary names Priced.nothing" in steps.shown(*vary, "--vary", "Priced.nothing").err
    assert steps.previewed(*vary).deploy().status == 0


def test_safe_is_told_what_to_do_about_a_plain_creation(bare):
    shutil.copytree(EXAMPLE / "contracts", "contracts")
    steps = Steps(bare, Safe(bare).address)
    steps.create(init_code("Pool") + encode(["address", "uint256"], [OTHER.address, 1]))
    run = steps.shown()
    assert (run.status, "cannot make a plain creation" in run.err, FACTORY in run.err) == (
        1,
        True,
        True,
    )


def test_exported_release_previews_again_until_its_nonce_has_moved(planned):
    shiftora("export", "preview.json", "--out", "unsigned.json")
    again = planned.run("preview", "--transactions", "unsigned.json", "--out", "again.json")
    assert again.json["contracts"] == json.loads(Path("preview.json").read_text())["contracts"]
    planned.send(to=OTHER.address)
    assert "starts at nonce 0" in planned.run("preview", "--transactions", "unsigned.json").err


def test_file_of_another_sender_or_a_pending_transaction_is_refused(planned):
    steps = Steps(planned)
    steps.send(OTHER.address, value=1)
    assert f"is for {WALLET.address}" in steps.shown("--sender", OTHER.address).err
    assert steps.shown("--run", "true").status == 2
    planned.stop_mining()
    planned.send(to=OTHER.address)
    assert "has a transaction pending" in steps.shown().err


@pytest.mark.parametrize("salted", [False, True])
def test_no_field_can_be_edited_unless_the_manual_says_why(shop, salted):
    steps = Steps(shop, salted=salted)
    shutil.copy(EXAMPLE / "contracts/Pool.vy", "contracts")
    steps.deploy("Pool", ["address", "uint256"], [NEW_OWNER, 1])
    steps.call(shop.at("Shop"), "pay(address,uint256)", OTHER.address, 5)
    paths = survivors(shop, steps.previewed().path)
    assert unexcused(paths, "preview", "script's preview") == []
