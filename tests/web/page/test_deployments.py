"""The page knows which deployment and which chain it is on, and what they lack."""

import json
import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from shiftora.builds.registry import packaged
from shiftora.games.web.routes.chain.site import Site
from shiftora.workflows import local_chain
from shiftora.workflows.connect import connect
from tests.web.page.player import HARD, Player
from tests.web.page.servers import deployed_anvil, serving

pytestmark = pytest.mark.xdist_group(__name__)


@contextmanager
def serving_a_local_chain(home, port=0):
    with (
        local_chain.serving(0) as (_, deployment),
        serving(home, Site.of(deployment, local=True), port=port) as url,
    ):
        yield url


def port_of(url):
    return int(url.rpartition(":")[2])


def test_restarted_local_chain_is_called_new_and_starts_clean(home, page):
    player = Player(page)
    with serving_a_local_chain(home) as url:
        page.goto(f"{url}/#chain")
        player.press("Use the development account", "Start a round", "Submit")
        player.gets_verdict("Matched")
        with page.expect_download() as download:
            player.press("Download record")
    player.press("Check again")

    with serving_a_local_chain(home, port_of(url)):
        player.hears("The chain is new")
        player.sees("This wallet has not started a round.")
        expect(page.locator("#writes li")).to_have_count(0)
        player.audit()
        player.press("Dismiss", "Start a round")
        player.write()

        player.go("Check")
        page.get_by_label("Drop a record").set_input_files(download.value.path())
        expect(page.locator("#check-checks")).to_contain_text("canonical")
        expect(page.locator("#check-verdict strong")).to_have_text(re.compile("Reorged|Pending"))


def test_local_chain_restarted_while_the_page_was_closed_is_called_new_once(local_url, page):
    page.goto(local_url)
    expect(page.locator("#tiles-shortest")).to_have_text("10")  # or this visit would take the news
    earlier = {"version": 1, "value": {"id": "earlier", "genesis": "0x01", "local": True}}
    page.evaluate("(text) => localStorage.setItem('shiftora.chain', text)", json.dumps(earlier))
    player = Player(page)
    page.reload()
    player.hears("The chain is new")
    page.reload()
    expect(page.locator("#tiles-shortest")).to_have_text("10")
    expect(page.locator("#news")).to_be_empty()


def test_node_restarted_behind_the_same_manifest_is_a_new_chain_on_any_view(
    player, wallet, node, page, tmp_path
):
    node("evm_setAutomine", False)
    player.press("Start a round", "Submit")
    wallet.approve()
    player.press("Close")
    page.get_by_role("link", name="Tiles").first.click()
    player.hears("Pending: reset the tiles")
    first = node.relay.node
    try:
        with deployed_anvil(tmp_path, "--timestamp", "1700000000") as second:
            node.relay.node = second.relay.node
            player.hears("The chain is new")
            expect(page.locator("#banner")).to_be_empty()
            player.go("On chain")
            player.sees("This wallet has not started a round.")
            expect(page.locator("#writes li")).to_have_count(0)
            page.close()
    finally:
        node.relay.node = first


def test_request_that_outlives_its_chain_in_the_wallet_gets_a_result(
    player, wallet, node, page, tmp_path
):
    player.press("Start a round", "Submit")
    wallet.request()
    first = node.relay.node
    try:
        with deployed_anvil(tmp_path, "--timestamp", "1700000000") as second:
            node.relay.node, wallet.node = second.relay.node, second
            player.hears("If your wallet still shows a request from before, reject it.")
            wallet.approve()
            player.hears("Matched: reset the tiles")
            page.close()
    finally:
        node.relay.node = first


def test_first_looks_at_a_chain_that_overlap_do_not_call_it_new(chain_url, page):
    page.goto(chain_url)
    looks = """async () => {
        const answer = await (await fetch("/chain/genesis")).text();
        const ask = window.fetch;
        window.fetch = (path, ...rest) =>
            path === "/chain/genesis" ? new Response(answer) : ask(path, ...rest);
        const { isSameChain } = await import("/static/js/chain/deployment.js");
        return Promise.all([isSameChain(), isSameChain(), isSameChain()]);
    }"""
    assert page.evaluate(looks) == [True] * 3


def test_server_restarted_with_a_deployment_is_noticed(home, page, node):
    player = Player(page)
    with serving(home, None) as url:
        page.goto(f"{url}/#sudoku")
        player.new_game(HARD)
        player.sees("no Sudoku contract to commit a game to")
        expect(player.button("Commit on chain")).to_be_hidden()

    with serving(home, Site.of(connect(node.url, node.manifest)), port=port_of(url)):
        player.hears("The server was restarted with a deployment: chain 31337.")
        player.holds(1, 1, "4, given")
        expect(player.button("Commit on chain")).to_be_enabled()


def test_page_loads_although_its_first_request_fails(offline_url, page):
    page.route("**/deployment", lambda route: route.abort(), times=1)
    page.goto(offline_url)
    Player(page).hears("The goal is 10 moves away.")


def test_deployment_of_one_game_and_another_contract_says_so(home, page, wallet, node, tmp_path):
    manifest = json.loads(node.manifest.read_text())
    contracts = manifest["contracts"]
    contracts["Vault"] = contracts.pop("ShiftoraTiles") | {"runtime_hash": "0x" + "ab" * 32}
    (tmp_path / "some.json").write_text(json.dumps(manifest))
    player = Player(page)

    with serving(home, Site.of(connect(node.url, tmp_path / "some.json"))) as url:
        page.goto(f"{url}/#chain")
        player.press("Connect Test Wallet")
        expect(player.fact("Tiles")).to_have_text("not deployed")
        expect(player.fact("Others")).to_contain_text("Vault")
        player.start_sudoku(HARD, wallet)
        player.go("Tiles")
        player.sees("This deployment has no Tiles contract")
        expect(player.button("New round")).to_be_hidden()


def test_sudoku_of_the_first_build_is_played_undone_and_committed_to(
    home, page, wallet, node, tmp_path
):
    first = next(build for build in packaged() if (build.name, build.number) == ("Sudoku", 1))
    manifest = json.loads(node.manifest.read_text())
    manifest["contracts"]["Sudoku"]["runtime_hash"] = first.runtime_hash
    node(
        "anvil_setCode", manifest["contracts"]["Sudoku"]["address"], f"0x{first.runtime_code.hex()}"
    )
    (tmp_path / "first.json").write_text(json.dumps(manifest))
    player = Player(page)

    with serving(home, Site.of(connect(node.url, tmp_path / "first.json"))) as url:
        page.goto(f"{url}/#chain")
        player.press("Connect Test Wallet")
        player.start_sudoku(HARD, wallet)
        page.goto(f"{url}/#sudoku")
        player.new_game(HARD)
        player.press("Commit on chain")
        expect(player.fact("Code hash")).to_have_text(first.runtime_hash)
        player.write(wallet)
        expect(page.get_by_role("gridcell", name=", move")).to_have_count(3)
        player.press("Undo")
        player.write(wallet)
        expect(page.get_by_role("gridcell", name=", move")).to_have_count(2)
