import time
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from shiftora.games.web.routes.chain.site import Site
from shiftora.workflows.connect import connect
from tests.support.browser import PATIENCE_MS, chromium
from tests.web.page.player import CONTRACT_BOARD, Player, store
from tests.web.page.servers import API_KEY, deployed_anvil, serving
from tests.web.page.wallet import Wallet


@pytest.fixture(scope="module")
def browser():
    """Each module is one xdist group, so that only one worker launches a browser for it."""
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def _anvil(tmp_path_factory):
    with deployed_anvil(tmp_path_factory.mktemp("anvil")) as node:
        yield node


@pytest.fixture
def node(_anvil, monkeypatch):
    """Anvil as it was just after the deployment. Retries and waits for it to catch up are brief."""
    monkeypatch.setattr("shiftora.rpc.node.PAUSES", (0.01,))
    monkeypatch.setattr("shiftora.rpc.snapshot.CATCH_UP_PAUSES", (0.01,))
    snapshot = _anvil("evm_snapshot")
    yield _anvil
    _anvil.relay.down, _anvil.relay.forged = False, None
    _anvil("anvil_dropAllTransactions")
    _anvil("evm_setAutomine", True)
    assert _anvil("evm_revert", snapshot)


@pytest.fixture
def offline_url(home):
    with serving(home, None) as url:
        yield url


@pytest.fixture
def chain_url(home, node):
    site = Site.of(connect(node.url, node.manifest))
    with serving(home, site, [API_KEY, f"127.0.0.1:{node.relay.server_port}"]) as url:
        yield url


@pytest.fixture
def local_url(home):
    from shiftora.workflows import local_chain

    with (
        local_chain.serving(0) as (port, deployment),
        serving(home, Site.of(deployment, local=True), [f":{port}/", f"0.1:{port}"]) as url,
    ):
        yield url


@pytest.fixture
def page(browser):
    """A page in a new profile. A script error fails its test, and so does a request to another
    origin, which the page's policy blocks and reports.
    """
    faults = []

    def note_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", note_message)
        context.on("weberror", lambda error: faults.append(error.error))
        yield context.new_page()
    assert faults == []


@pytest.fixture
def tiles(offline_url, page):
    store(page, "tiles", {"boards": [CONTRACT_BOARD], "shortest": 2})
    page.goto(offline_url)
    expect(page.locator("#tiles-shortest")).to_have_text("2")
    return Player(page)


@pytest.fixture
def sudoku(offline_url, page):
    page.goto(f"{offline_url}/#sudoku")
    player = Player(page)
    player.sees("Think for free")
    return player


@pytest.fixture
def wallet(page, node):
    return Wallet(page, node)


@pytest.fixture
def player(chain_url, page, wallet):
    """The chain view, with the test wallet connected."""
    page.goto(f"{chain_url}/#chain")
    player = Player(page)
    player.press("Connect Test Wallet")
    return player


@pytest.fixture
def server_time(monkeypatch):
    """Set `ahead` to move the clock that reviews are made and rechecked by."""
    clock = SimpleNamespace(ahead=0, time=lambda: time.time() + clock.ahead)
    for module in (
        "shiftora.workflows.predict.prediction",
        "shiftora.workflows.predict.recheck",
        "shiftora.games.web.routes.chain.writes",
    ):
        monkeypatch.setattr(f"{module}.time", clock)
    return clock
