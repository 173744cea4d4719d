"""What the released versions left half done, run for real, is finished by this one."""

import json
import shutil
from pathlib import Path

import pytest

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.network import WALLET
from tests.support.project import CASES
from tests.support.protocol import NEW_OWNER, Steps
from tests.support.proxy import HttpReply
from tests.support.releases import RELEASES, Release
from tests.support.stored import FIXTURES


@pytest.fixture(params=RELEASES)
def release(request):
    return Release(request.param)


def previewed(net, release, *flags):
    """The `deploy` command for a preview that the release makes."""
    previewing = "preview", *flags, "--sender", WALLET.address, "--out", "preview.json"
    digest = release.run(*previewing, "--rpc", net.proxy.url, "--json").json["digest"]
    return "deploy", "preview.json", "--authorize", digest, "--out", net.manifest, *net.signer


def half_deployed(net, release, *flags, mined=1):
    """Some steps are mined, and the next is pending. Returns the `deploy` command."""
    command = previewed(net, release, *flags)

    def send(_, forward):
        if net.nonce() >= mined:
            net.stop_mining()
        return forward()

    net.proxy.on("eth_sendRawTransaction", send)
    assert release.run(*command, "--rpc", net.proxy.url, "--timeout", 2).status == 3
    net.proxy.on("eth_sendRawTransaction", lambda _, go: (go(), net.resume_mining())[0])
    return command


@pytest.mark.parametrize("sped_up", [False, True])
def test_half_a_deployment_is_finished_and_gets_its_records(bare, release, sped_up):
    command = half_deployed(bare, release)
    if sped_up:
        assert bare.write("speed-up").json["checks"]["code"] == "passed"
    assert (bare.run(*command).status, bare.nonce()) == (0, 2)
    results = bare.run("verify", bare.manifest, "manifest-records", "--strict").json["results"]
    assert [each["exit_status"] for each in results] == [0, 0, 0]
    manifest = json.loads(bare.manifest.read_text())
    made = [each["transaction_hash"] for each in manifest["contracts"].values()]
    assert [log["transactions"] for log in manifest["releases"]] == [made]


@pytest.mark.parametrize(
    ("commit", "salt"),
    [(RELEASES[1], ()), (RELEASES[1], ("--salt", 1)), (RELEASES[2], ("--salt", 1))],
)
def test_half_a_deployment_of_own_contracts_is_finished(bare, commit, salt):
    shutil.copytree(CASES, "contracts")
    arguments = "Helper", "Shop", "--args", '{"Shop": [7]}', *salt
    command = half_deployed(bare, Release(commit), *arguments)
    assert bare.write("speed-up").json["verdict"] == "matched"
    assert (bare.run(*command).status, bare.nonce()) == (0, 2)
    assert bare.run("verify", bare.manifest, "manifest-records", "--strict").status == 0


def test_half_a_scripts_release_is_finished(bare):
    flags = Steps(bare).whole_protocol().flags()
    command = half_deployed(bare, Release(RELEASES[2]), *flags, mined=5)
    bare.resume_mining()
    run = bare.run(*command)
    assert (run.status, bare.nonce()) == (0, 10), run.err
    assert bare.read("Vault", "owner") == int(NEW_OWNER, 16)
    assert bare.run("verify", ".", "--strict").status == 0


def test_released_preview_of_a_script_deploys_under_its_digest(bare):
    shutil.copytree(FIXTURES / "release-v3/builds", "builds")
    shutil.copy(FIXTURES / "release-v3/preview.json", ".")
    sender, preview = DEVELOPMENT_ACCOUNTS[0], Previewed.at(bare)
    bare.signer = bare.signer_for(sender)
    bare.rpc("anvil_setNonce", sender.address, hex(preview.fields["nonce"]))
    bare.mine(preview.fields["block"])
    assert preview.deployed()["preview_digest"] == preview.fields["digest"]
    assert bare.nonce(sender) == preview.fields["nonce"] + 10
    assert bare.run("verify", ".", "--strict").status == 0


def test_released_preview_deploys_under_its_digest(bare, release):
    command = previewed(bare, release)
    assert bare.run(*command).json["preview_digest"] == command[3]
    assert bare.run("verify", ".", "--strict").status == 0


def test_finished_deployment_is_not_sent_again_and_a_review_is_submitted(bare, release):
    command = previewed(bare, release)
    assert release.run(*command, "--rpc", bare.proxy.url).status == 0
    reviewing = "tiles", "reset", "--sender", WALLET.address, "--out", "review.json"
    assert release.run(*bare.arguments(*reviewing)).status == 0
    assert bare.write("submit", "review.json").json["verdict"] == "matched"
    assert "already deployed" in bare.run("verify", "preview.json").json["reason"]
    assert (bare.run(*command).status, bare.nonce()) == (0, 3)


def test_write_in_a_released_journal_is_resumed_after_another_write(bare, release):
    assert release.run(*previewed(bare, release), "--rpc", bare.proxy.url).status == 0

    def arrives_unanswered(_, forward):
        forward()
        bare.proxy.around = hang_up
        raise HttpReply(0)

    def hang_up(*_):
        raise HttpReply(401)

    around = bare.proxy.around
    bare.proxy.on("eth_sendRawTransaction", arrives_unanswered, times=1)
    release.run(*bare.arguments("tiles", "reset"), *bare.signer, "--yes", "--timeout", 0)
    bare.proxy.around = around
    assert bare.write("sudoku", "start", bare.puzzle).status == 0
    run = bare.write("tiles", "reset").json
    assert (run["verdict"], run["resumed"], bare.nonce()) == ("matched", True, 4)


@pytest.fixture
def shop(bare):
    """Deployed by the second release, which cannot read today's manifest."""
    shutil.copytree(CASES, "contracts")
    release = Release(RELEASES[1])
    command = previewed(bare, release, "Helper", "Shop", "--args", '{"Shop": [7]}')
    assert release.run(*command, "--rpc", bare.proxy.url).status == 0
    return bare


def test_released_record_with_two_emitters_is_now_read_rightly(shop):
    command = shop.arguments("send", "Shop", "shift_with", shop.at("Helper"))
    record = Release(RELEASES[1]).run(*command, *shop.signer, "--yes", "--json").json["record"]
    assert json.loads(Path(record).read_text())["version"] == 2
    run = shop.run("verify", record, "--strict")
    assert (run.status, run.json["actual_events"][1]["fields"]["ticket"]) == (0, 11)
    alone = shiftora("verify", record, "--json").json
    assert [each["name"] for each in alone["actual_events"]] == [None, None]


def test_released_record_of_a_transaction_older_than_its_review_opens_as_diverged(shop):
    paying = "send", "Shop", "pay_quietly", 5
    release = Release(RELEASES[1])
    sent = release.run(*shop.arguments(*paying), *shop.signer, "--yes", "--json")
    old = sent.json["transaction_hash"]
    reviewing = shop.arguments(*paying, "--sender", WALLET.address, "--out", "review.json")
    assert release.run(*reviewing).status == 0
    command = shop.arguments("verify", old, "--against", "review.json", "--out", "old.json")
    assert release.run(*command).status == 0
    run = shop.run("verify", "old.json")
    assert (run.status, run.json["verdict"]) == (1, "diverged")
