"""Calls whose outcome is hard to predict, and files that would misname one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from shiftora.evidence.document import MAX_BYTES
from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.forging import failing, forge, step_in, with_gas_limit
from tests.support.network import OTHER, WALLET
from tests.support.proxy import HttpReply

PAY = ("send", "Shop", "pay", OTHER.address, 5)


@pytest.mark.parametrize("function", ["attempt", "attempt_quietly"])
def test_gas_limit_gives_the_same_run_as_unlimited_gas(shop, function):
    run = shop.write("send", "Proxy", function, shop.at("Helper"))
    assert (run.json["verdict"], shop.read("Helper", "finished")) == ("matched", 1)


def test_review_whose_gas_limit_would_starve_an_inner_call_is_refused(shop):
    review = shop.review("send", "Proxy", "attempt_quietly", shop.at("Helper"))
    run = shop.write("submit", with_gas_limit(review, 200_000))
    assert (run.status, "need more gas" in run.err, shop.broadcasts) == (1, True, [])


@pytest.mark.parametrize(
    ("gas", "verdict", "finished"), [(200_000, "diverged", 0), (510_000, "matched", 1)]
)
def test_wallet_that_lowers_the_gas_limit_cannot_starve_it_unseen(shop, gas, verdict, finished):
    review = shop.review("send", "Proxy", "attempt_quietly", shop.at("Helper"))
    hash_ = shop.send(to=shop.at("Proxy"), data=step_in(review)["data"], gas=gas)
    assert shop.rpc("eth_getTransactionReceipt", hash_)["status"] == "0x1"
    run = shop.run("verify", hash_, "--against", review)
    assert (run.json["verdict"], shop.read("Helper", "finished")) == (verdict, finished)


def test_each_log_is_read_with_its_emitters_abi(shop):
    run = shop.write("send", "Shop", "shift_with", shop.at("Helper"))
    assert f'Shifted(origin="{WALLET.address}", amount=5) from Shop' in run.err
    assert "ticket=11) from Helper" in run.err
    for told in (run.json, shiftora("verify", run.json["record"], "--json").json):
        assert [(each["emitter"], each["fields"]) for each in told["actual_events"]] == [
            ("Shop", {"origin": WALLET.address, "amount": 5}),
            ("Helper", {"caller": shop.at("Shop"), "ticket": 11}),
        ]


def test_log_of_a_contract_outside_the_manifest_is_shown_raw(shop):
    stranger = "0x" + "5a" * 20
    shop.set_code(stranger, shop.rpc("eth_getCode", shop.at("Helper"), "latest"))
    run = shop.write("send", "Shop", "shift_with", stranger)
    assert [each["name"] for each in run.json["actual_events"]] == ["Shifted", None]
    assert shop.run("verify", run.json["record"], "--strict").status == 0


def test_games_record_recast_as_a_simulation_fails(shop):
    record = Path(shop.write("tiles", "reset").json["record"])
    label = {"name": "Lottery", "abi": [{"type": "function", "name": "reset", "inputs": []}]}
    forge(record, plan__steps__0__move=None, plan__labels={shop.address("tiles"): label})
    run = shiftora("verify", record, "--rpc", shop.proxy.url, "--strict", "--json")
    assert (run.status, run.json["checks"]["rules"]) == (1, "failed")
    assert "is that of ShiftoraTiles" in run.json["reason"]


@pytest.mark.parametrize("entry", [0, 1], ids=["function", "event"])
def test_swapped_names_are_refused_with_a_manifest_and_unchecked_without(shop, entry):
    def swapped(file, prefix=""):
        names = {
            f"{prefix}labels__{shop.at('Shop')}__abi__{entry}__inputs__{n}__name": name
            for n, name in enumerate(["amount", "payee"])
        }
        return forge(file, **names)

    review = swapped(shop.review(*PAY))
    run = shop.write("submit", review)
    assert (run.status, "not as the build of Shop declares" in run.err) == (1, True)
    assert ("Review:" in run.err, shop.broadcasts) == (False, [])
    alone = shiftora("submit", review, "--rpc", shop.proxy.url, *shop.signer, stdin="n\n")
    assert (".pay(arg0=" in alone.out, "so they are left out" in " ".join(alone.out.split())) == (
        True,
        True,
    )
    assert [name for name in ("Shop", "amount", "payee") if name in alone.out] == []

    record = swapped(Path(shop.write(*PAY).json["record"]), "plan__")
    assert failing(shop.run("verify", record)) == {"deployment": "failed"}
    alone = shiftora("verify", record, "--rpc", shop.proxy.url, "--strict")
    assert (alone.status, "are unchecked" in alone.out) == (1, True)


def test_event_dropped_from_a_records_abi_fails(shop):
    record = Path(shop.write(*PAY).json["record"])
    labels = json.loads(record.read_text())["plan"]["labels"]
    labels[shop.at("Shop")]["abi"].pop()
    run = shop.run("verify", forge(record, plan__labels=labels))
    assert failing(run) == {"deployment": "failed"}


def test_unknown_init_code_in_a_manifest_gets_one_answer_by_any_route(shop):
    entry = json.loads(shop.manifest.read_text())["contracts"]["ShiftoraTiles"]
    forge(shop.manifest, contracts__ShiftoraTiles=entry | {"init_code_hash": "0x" + "1" * 64})
    written = shop.write("tiles", "reset").json
    for target in (written["record"], written["transaction_hash"], shop.manifest):
        run = shop.run("verify", target)
        assert (run.status, failing(run)) == (1, {"origin": "failed"})


def test_speed_up_of_a_deployment_checks_its_code(shop):
    shutil.copy("contracts/Helper.vy", "contracts/Second.vy")
    previewed = Previewed(shop, "Second")
    shop.stop_mining()
    previewed.deploy("--timeout", 0)

    def mined_with_other_code(_, forward):
        answer = forward()
        shop.mine()
        shop.set_code(previewed.fields["contracts"]["Second"]["address"], "0x00")
        return answer

    shop.proxy.on("eth_sendRawTransaction", mined_with_other_code)
    run = shop.write("speed-up")
    assert (run.status, run.json["verdict"], run.json["checks"]["code"]) == (
        1,
        "diverged",
        "failed",
    )


@pytest.mark.parametrize("online", [True, False])
def test_preview_of_a_source_that_was_edited_since_fails_as_deploy_does(shop, online):
    source = Path(shutil.copy("contracts/Helper.vy", "contracts/Second.vy"))
    previewed = Previewed(shop, "Second")
    source.write_text(source.read_text() + "# Edited.\n")
    run = shop.run("verify", previewed.path) if online else shiftora("verify", previewed.path)
    assert (run.status, "has changed since Second was previewed" in run.err) == (1, True)


@pytest.mark.parametrize("flags", [(), ("--salt", "01")])
def test_constructors_events_are_shown_and_checked(shop, flags):
    shutil.copy("contracts/Shop.vy", "contracts/Branch.vy")
    arguments = "Branch", "--args", '{"Branch": [3]}', *flags
    text = shiftora(*shop.arguments("preview", *arguments, "--sender", WALLET.address)).out
    owner = "the CREATE2 factory" if flags else "deployer"
    assert f"Opened(owner={owner}, stock=3) from Branch" in text
    previewed = Previewed(shop, *arguments)
    forge(previewed.path, steps__0__events__0__data="0x" + "00" * 32)
    assert "Opened.stock: 0 predicted, 3 actual" in previewed.refused()


def test_record_of_a_call_with_megabytes_of_logs_can_be_read_again(shop):
    run = shop.write("send", "Shop", "flood", 15)
    assert 8 * 2**20 < Path(run.json["record"]).stat().st_size < MAX_BYTES
    assert shiftora("verify", run.json["record"]).status == 0


def test_only_shiftoras_own_files_are_written_over(shop):
    review, mine = shop.review(*PAY), '{"transactions": ["mine"]}'
    Path("mine.json").write_text(mine)
    assert "not an export" in shiftora("export", review, "--out", "mine.json").err
    for form in ("safe", "json", "safe"):
        assert shiftora("export", review, "--format", form, "--out", "export.json").status == 0

    def appear(_, forward):
        Path("late.json").write_text(mine)
        return forward()

    shop.proxy.on("eth_sendRawTransaction", appear, times=1)
    run = shop.write(*PAY, "--out", "late.json")
    assert (run.json["verdict"], "Nothing was saved at late.json" in run.err) == ("matched", True)

    theirs = [Path("manifest-sources/Second.json"), Path("manifest-sources/explorers/Third.json")]
    for path in theirs:
        path.write_text(mine)
        shutil.copy("contracts/Helper.vy", f"contracts/{path.stem}.vy")
    run = Previewed(shop, "Second", "Third").deploy()
    assert (run.status, run.err.count("were not all written")) == (0, 2)
    assert {path.read_text() for path in (Path("mine.json"), Path("late.json"), *theirs)} == {mine}


def test_nothing_in_a_folder_is_passed_over_in_silence(shop):
    record = Path(shop.write("tiles", "reset", "--out", "elsewhere/record.json").json["record"])
    Path("folder").mkdir()
    Path("folder/linked").symlink_to(record.parent.absolute())
    Path("elsewhere/circle").symlink_to(Path("folder").absolute())
    os.mkfifo("folder/pipe.json")
    forge(Path(shutil.copy(record, "folder/relabelled.json")), format="shiftora.review")
    results = shiftora("verify", "folder", "--json").json["results"]
    assert [(each["file"], each["exit_status"]) for each in results] == [
        ("folder/linked/record.json", 0),
        ("folder/pipe.json", 2),
        ("folder/relabelled.json", 2),
    ]


def test_output_that_cannot_be_written_gets_one_line_and_a_rerun_gets_the_verdict(shop):
    arguments = map(str, shop.arguments(*PAY, *shop.signer, "--yes", "--json"))
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "shiftora", *arguments]
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.stderr.partition("Sending")[2].splitlines()[1:] == [
        "error: cannot write the output: No space left on device"
    ]
    assert (run.returncode, shop.write(*PAY).json["resumed"], shop.read("Shop", "paid")) == (
        1,
        True,
        5,
    )


def test_every_answer_says_whether_anything_was_sent(shop):
    def told(run):
        return run.json["sent"], run.json["resumed"]

    refused = shop.write("send", "Shop", "pay", OTHER.address, 0)
    assert (told(refused), "nothing was sent" in refused.err) == ((False, False), True)
    assert told(shop.run(*PAY, "--sender", WALLET.address, "--out", "r.json")) == (False, False)
    shop.stop_mining()
    assert told(shop.write(*PAY, "--timeout", 0)) == (True, False)

    def down(*_):
        raise HttpReply(0)

    around, shop.proxy.around = shop.proxy.around, down
    assert told(shop.write(*PAY)) == (True, True)
    shop.proxy.around = around
    shop.resume_mining()
    text = shiftora(*shop.arguments(*PAY), *shop.signer, "--yes").out
    assert "by an earlier run; nothing new was sent" in text


def test_write_that_another_node_mines_after_it_was_given_up_is_not_made_again(shop):
    shop.stop_mining()
    shop.write(*PAY, "--timeout", 0)
    (first,) = set(shop.broadcasts)
    shop.rpc("anvil_dropAllTransactions")

    def first_wins(*_):
        answer = {"result": shop.rpc("eth_sendRawTransaction", first)}
        shop.resume_mining()
        return answer

    shop.proxy.on("eth_sendRawTransaction", first_wins, times=1)
    assert shop.write("tiles", "reset").json["verdict"] == "replaced"
    assert (shop.write(*PAY).json["resumed"], shop.read("Shop", "paid")) == (True, 5)
