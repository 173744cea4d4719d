"""Check a record: a file in, and its boards, events and checks out."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.cli import shiftora
from tests.support.network import resealed
from tests.web.page.player import Player

pytestmark = pytest.mark.xdist_group(__name__)

FIXTURES = Path(__file__).parents[2] / "fixtures"
OF_OTHER_RUNS = ("v1", "v3", "v3-creation", "v3-unpredicted")
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


class Checker(Player):
    def drop(self, text, name="record.json"):
        self.page.evaluate(DROP, [name, text])

    def finds(self, verdict, **statuses):
        expect(self.page.locator("#check-verdict .verdict strong")).to_have_text(verdict)
        checks = self.page.locator("#check-view").get_by_role("list", name="Checks")
        for name, status in statuses.items():
            row = checks.get_by_role("listitem").filter(has_text=re.compile(f"^{name} "))
            expect(row.locator(".badge")).to_have_text(status)

    @property
    def boards(self):
        return self.page.locator("#check-view").get_by_role("figure")


@pytest.fixture
def checker(offline_url, page):
    page.goto(f"{offline_url}/#check")
    checker = Checker(page)
    checker.sees("This server has no node")
    return checker


def test_record_is_checked_with_no_deployment(checker, page):
    page.get_by_label("Drop a record").set_input_files(FIXTURES / "record-v1.json")

    checker.finds("Matched", inclusion="Passed", rules="Passed", canonical="Not checked")
    checker.hears("could not be made")
    checker.sees("Place 1 at row 1, column 2")
    expect(checker.boards.locator("[data-changed]")).to_have_text(["1"])
    expect(page.get_by_role("row", name="event").get_by_role("cell")).to_have_text(["Placed"] * 2)
    checker.audit()


def test_batch_shows_each_write_and_a_simulation_has_no_boards(checker, page):
    checker.drop((FIXTURES / "record-v2.json").read_text())
    checker.finds("Matched")
    expect(checker.boards).to_have_count(6)
    writes = page.get_by_role("list", name="Writes in this transaction")
    expect(writes.locator(".badge")).to_have_text(["Matched"] * 3)
    checker.audit()

    checker.drop((FIXTURES / "record-v2-simulated.json").read_text())
    checker.hears("the node's own word")
    expect(page.get_by_role("row", name="event").get_by_role("cell")).to_have_text(["Counted"] * 2)
    expect(checker.boards).to_have_count(0)


def test_record_of_any_contract_shows_its_storage_and_ether(checker, page):
    checker.drop((FIXTURES / "release-v4/record.json").read_text())
    checker.finds("Matched", effects="Passed")
    rows = page.get_by_role("table", name="What it did to storage and ether").get_by_role("row")
    expect(rows).to_contain_text(["0 -> 2000000000000000000", "sets", "2 ETH", "79C8 2 ETH"])
    checker.audit()


def test_records_of_a_creation_and_of_an_unpredicted_call_are_shown(checker):
    for name, verdict in (
        ("-creation", "Matched"),
        ("-unpredicted", "Not checked"),
        ("", "Matched"),
    ):
        checker.drop((FIXTURES / f"record-v3{name}.json").read_text())
        checker.finds(verdict, inclusion="Passed")
        expect(checker.page.get_by_role("table").first).to_be_visible()
        expect(checker.page.locator("mark")).to_have_count(0)


def test_bad_file_gets_a_verdict_with_what_to_do_and_a_forgery_names_its_check(checker, page):
    text = (FIXTURES / "record-v1.json").read_text()
    record = json.loads(text)
    edited = record | {"review": record["review"] | {"gas_limit": 1}}
    for content, verdict, advice in (
        (text[:200], "Not a record", "cut short"),
        ("", "Not a record", "Download record"),
        (json.dumps(edited), "Altered", "Get an untouched copy"),
        ((FIXTURES / "journal-v1.json").read_text(), "Not a record", "another kind of file"),
        (json.dumps(record | {"verdict": "fine"}), "Altered", "do not rely on it"),
        (json.dumps(record | {"version": 99}), "From a newer Shiftora", "Upgrade"),
        (json.dumps(resealed(record | {"verdict": "reverted"})), "Altered", "was changed"),
    ):
        checker.drop(content, "<b>bad.json")
        checker.finds(verdict)
        checker.hears(advice)
        checker.hears("Checked <b>bad.json.")
        expect(page.locator("#check-view")).not_to_contain_text(re.compile("digest|codec|JSON"))

    for kind, size in (("image/png", 300_000), ("application/json", 10)):
        picture = {"name": "a", "mimeType": kind, "buffer": b"\x89PNG" + bytes(size)}
        page.get_by_label("Drop a record").set_input_files(picture)
        checker.finds("Not a record")
    checker.drop(" " * 300_000)
    checker.hears("Check it with shiftora verify.")
    expect(page.locator("#check-verdict")).to_be_empty()

    record["review"]["after"]["board"] = "9" * 81
    checker.drop(json.dumps(resealed(record)))
    checker.finds("Diverged", rules="Failed")
    expect(checker.boards).to_have_count(0)


def test_servers_node_is_asked_about_a_record_of_its_chain(player, wallet, node, page):
    player.press("Start a round", "Submit")
    wallet.approve()
    player.gets_verdict("Matched")
    expect(player.result.get_by_role("list", name="Checks")).to_contain_text("inclusion")
    with page.expect_download() as download:
        player.press("Download record")
    text = Path(download.value.path()).read_text()
    player.press("Close")
    player.go("Check")
    checker = Checker(page)

    checker.drop(text)
    checker.finds("Matched", canonical="Passed", origin="Passed", deployment="Passed")
    page.get_by_label("Also ask this server").uncheck()
    checker.finds("Matched", canonical="Not checked")

    node.relay.down = True
    page.get_by_label("Also ask this server").check()
    checker.hears(re.compile("record.json: The node"))
    expect(page.locator("#check-verdict")).to_be_empty()
    node.relay.down = False

    checker.drop((FIXTURES / "record-v1.json").read_text())  # of an earlier anvil
    checker.finds("Reorged", canonical="Failed")
    checker.hears("as after a restart of a test chain")
    checker.audit()

    node("anvil_reorg", 1, [])
    checker.drop(text)
    checker.finds("Reorged", canonical="Failed")


def test_page_gives_the_answer_of_verify(player, wallet, node, page, tmp_path):
    player.press("Start a round", "Submit")
    wallet.approve()
    player.gets_verdict("Matched")
    with page.expect_download() as download:
        player.press("Download record")
    player.press("Close")
    player.go("Check")
    checker, path = Checker(page), tmp_path / "record.json"

    def forged(record):
        return resealed(
            record | {"proofs": None, "receipt": record["receipt"] | {"gasUsed": "0x1"}}
        )

    honest = json.loads(Path(download.value.path()).read_text())
    others = [json.loads((FIXTURES / f"record-{name}.json").read_text()) for name in OF_OTHER_RUNS]
    verdicts = set()
    for flags in (["--rpc", node.url, "--deployment", str(node.manifest)], []):
        page.get_by_label("Also ask this server").set_checked(bool(flags))
        for record in (honest, forged(honest), forged(others[0]), *others):
            path.write_text(json.dumps(record))
            told = shiftora("verify", path, "--json", *flags).json
            checker.drop(path.read_text())
            statuses = {name: status.capitalize() for name, status in told["checks"].items()}
            checker.finds(told["verdict"].capitalize(), **statuses)
            checker.hears(told["reason"].replace("--rpc", "a node"))
            verdicts.add(told["verdict"])
    assert verdicts >= {"matched", "diverged", "reorged"}


def test_page_gives_the_answer_of_verify_on_a_manifest_and_a_preview(player, node, page, tmp_path):
    player.go("Check")
    checker, preview, moved = Checker(page), tmp_path / "preview.json", tmp_path / "moved.json"
    flags = "--rpc", node.url, "--deployment", node.manifest
    assert shiftora("preview", "--rpc", node.url, "--sender", "dev3", "--out", preview).status == 0
    manifest = json.loads(node.manifest.read_text())
    manifest["contracts"]["Sudoku"]["address"] = "0x" + "11" * 20
    moved.write_text(json.dumps(manifest))
    for path, verdict in (node.manifest, "matched"), (moved, "diverged"), (preview, "matched"):
        told = shiftora("verify", path, "--json", *flags).json
        checker.drop(path.read_text(), path.name)
        statuses = {name: status.capitalize() for name, status in told["checks"].items()}
        checker.finds(verdict.capitalize(), **statuses)
        checker.hears(told["reason"])
        checker.sees(told["contracts"]["Sudoku"]["address"])
    checker.audit()

    checker.drop(node.manifest.read_text())
    page.get_by_label("Also ask this server").uncheck()
    checker.hears("can be checked only against a node of its chain")


def test_record_with_an_address_in_its_words_fits_a_phone_and_names_no_flag(checker, page):
    page.set_viewport_size({"width": 360, "height": 640})
    for path in sorted(FIXTURES.glob("record-*.json")):
        checker.drop(path.read_text(), path.name)
        checker.hears(f"Checked {path.name}.")
        expect(page.locator("#check-view")).not_to_contain_text("--rpc")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path.name


def test_record_of_another_chain_is_checked_offline(local_url, page):
    page.goto(f"{local_url}/#check")
    checker = Checker(page)
    checker.sees("Also ask this server")
    checker.drop((FIXTURES / "record-v1.json").read_text())

    checker.finds("Matched", canonical="Not checked")
    checker.hears("The record is of chain 31337")
