"""Reading events from a node that serves only a few blocks at a time."""

import threading

import httpx
import pytest
from playwright.sync_api import expect

from shiftora.games.web.routes.chain.site import Site
from shiftora.workflows.connect import connect
from tests.support.proxy import error, proxied
from tests.web.page.player import HARD, Player
from tests.web.page.servers import serving
from tests.web.page.wallet import PLAYER

pytestmark = pytest.mark.xdist_group(__name__)


@pytest.fixture
def slow(home, node, page, wallet):
    """The wallet started a Sudoku 60 blocks ago. `hold` stops the node at its next but one log."""
    with (
        proxied(node.url) as between,
        serving(home, Site.of(connect(between.url, node.manifest))) as between.site,
    ):
        page.goto(f"{between.site}/#chain")
        between.player = Player(page)
        between.player.press("Connect Test Wallet")
        between.player.start_sudoku(HARD, wallet)
        between.player.sees("This round")
        node("anvil_mine", hex(60))
        between.go_on, served = threading.Event(), []

        def capped(params, forward):
            if int(params[0]["toBlock"], 16) - int(params[0]["fromBlock"], 16) >= 10:
                return error("block range is too wide")
            if served:
                between.go_on.wait(60)
            served.append(params)
            return forward()

        between.on("eth_getLogs", capped)
        yield between
        between.go_on.set()


def test_history_is_read_only_when_opened_and_shows_its_progress(slow, page):
    expect(page.locator("#history")).to_be_empty()
    slow.player.open_history()
    expect(page.locator("#history-card").get_by_role("progressbar")).to_be_visible()
    slow.player.audit()
    slow.go_on.set()
    slow.player.sees("1 event, replayed through the rules.")
    expect(page.get_by_role("progressbar")).to_have_count(0)


def test_review_of_a_jump_shows_the_progress_of_its_scan(slow):
    slow.player.press("0. The start")
    expect(slow.player.review.get_by_role("progressbar")).to_be_visible()
    slow.go_on.set()
    slow.player.hears("already at position 0")


def test_scan_that_nobody_asks_after_is_given_up(slow, monkeypatch):
    monkeypatch.setattr("shiftora.games.web.routes.chain.scans.ABANDONED_SECONDS", 0)
    slow.go_on.set()
    with httpx.Client(base_url=slow.site, trust_env=False, timeout=60) as api:
        answer = api.get(f"/chain/accounts/{PLAYER.address}/history?scan=left")

        assert "nobody was waiting" in answer.text
        assert api.get("/chain/scans/left").json() is None
