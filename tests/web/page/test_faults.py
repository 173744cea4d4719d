"""Playing on chain when the wallet, the node or the clock gets in the way."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.page.player import Player
from tests.web.page.wallet import PLAYER

pytestmark = pytest.mark.xdist_group(__name__)

EVERY_OPEN_WRITE_KNOWS_ITS_NONCE_IS_IN_USE = """() => Object.keys(localStorage)
    .filter((key) => key.startsWith("shiftora.write."))
    .map((key) => JSON.parse(localStorage[key]).value.outcome)
    .every((outcome) => outcome?.verdict === "matched" || outcome?.nonce_in_use)"""


@pytest.fixture
def asked(player, wallet):
    """The player has submitted a reset, and the wallet's dialog is open."""
    player.press("Start a round", "Submit")
    wallet.request()
    return player


@pytest.fixture
def pending(asked, wallet, node):
    node("evm_setAutomine", False)
    wallet.approve()
    asked.hears("It is not mined yet.")
    return asked


def let_time_pass(page, seconds):
    page.clock.set_system_time(page.evaluate("Date.now()") / 1000 + seconds)


def test_refusal_in_the_wallet_leaves_the_review_to_submit_again(asked, wallet, page):
    for error, words in (
        ({"code": 4001}, "You declined in the wallet."),
        ({"code": 4100}, "Unlock it, or connect again."),
        ({"code": -32603, "data": {"cause": {"code": 4001}}}, "You declined in the wallet."),
    ):
        wallet.close_dialog({"error": error})
        asked.hears(f"{words} Nothing was sent.")
        expect(page.locator("#writes li")).to_have_count(0)
        asked.press("Submit")

    wallet.approve()
    asked.gets_verdict("Matched")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (4900, "lost its connection"),
        (4901, "not connected"),
        (-32002, "its node did not answer"),
        (-32603, "reported an error"),
    ],
)
def test_wallet_that_fails_after_broadcasting_is_not_believed(asked, wallet, node, code, words):
    node("evm_setAutomine", False)
    hash_ = wallet.approve(answer={"error": {"code": code}})
    asked.hears(re.compile(f"{words}.* seems to have been sent anyway"))
    expect(asked.button("New review")).to_be_hidden()
    asked.press("Close")
    asked.hears("Pending: reset the tiles")
    asked.press("Show")

    node("evm_mine")
    asked.gets_verdict("Matched")
    expect(asked.fact("Transaction")).to_have_text(hash_)


@pytest.mark.parametrize("mined", [False, True])
def test_retry_waits_for_a_failed_send_that_turns_up_after_all(asked, wallet, node, page, mined):
    fields = wallet.signable()
    wallet.close_dialog({"error": {"code": -32603}})
    asked.hears("If it was sent anyway")
    asked.press("Close")
    page.route("**/chain/outcome", lambda route: route.abort())  # the page has not noticed yet
    node("evm_setAutomine", mined)
    wallet.broadcast(fields)

    asked.press("New round")
    asked.hears("Your new write was not started.")
    page.unroute("**/chain/outcome")
    node("evm_mine")
    let_time_pass(page, 12)
    asked.gets_verdict("Matched")
    assert (node.nonce(PLAYER), wallet.asked.count("eth_sendTransaction")) == (1, 1)


def test_failed_send_and_its_retry_are_listed_as_one_transaction(asked, wallet, page, server_time):
    wallet.close_dialog({"error": {"code": -32000, "message": "insufficient funds"}})
    asked.gets_verdict("Not seen yet")
    server_time.ahead = 5  # within one second, the two reviews would be the same document
    asked.press("New review")
    asked.hears("This takes the nonce of the earlier attempt, 0")
    asked.write(wallet)

    let_time_pass(page, 12)
    expect(page.locator("#writes")).not_to_contain_text("Not seen yet")
    assert page.locator("#writes li").count() == 1
    expect(page.locator("#banner")).to_be_empty()


def test_failed_send_is_not_mistaken_for_the_move_that_takes_its_nonce(
    asked, wallet, node, page, server_time
):
    now = server_time.time()
    server_time.time = lambda: now  # both reviews fall in one second, so no clock can order them
    wallet.approve()
    asked.gets_verdict("Matched")
    asked.press("Close")
    asked.hears("Choose a tile")
    asked.tile(5).click()
    asked.press("Submit")
    wallet.close_dialog({"error": {"code": -32603, "message": "the signer is unplugged"}})
    asked.gets_verdict("Not seen yet")
    asked.press("Close")
    node("evm_setAutomine", False)
    asked.tile(6).click()
    asked.press("Submit")
    wallet.approve()
    asked.gets_verdict("Pending")
    asked.press("Close")
    page.wait_for_function(EVERY_OPEN_WRITE_KNOWS_ITS_NONCE_IS_IN_USE)
    asked.press("Slide tile 5, in cell 7 Not seen yet")
    asked.gets_verdict("Not seen yet")

    node("evm_mine")
    asked.gets_verdict("Not sent")
    asked.hears(re.compile("This was not sent.*the signer is unplugged"))
    expect(asked.front.get_by_role("button")).to_have_text(["Check again", "Close", "New review"])
    expect(page.locator("#result-body")).to_be_empty()


def test_failed_send_that_was_seen_and_then_cancelled_is_replaced(asked, wallet, node):
    node("evm_setAutomine", False)
    wallet.approve(answer={"error": {"code": -32603}})
    asked.press("Stop waiting")
    wallet.replace(to=PLAYER.address, data="0x")
    node("evm_mine")
    asked.hears("Replaced: reset the tiles")


def test_expired_review_cannot_be_submitted(player, wallet, page, server_time):
    player.press("Start a round")
    expect(player.button("Submit")).to_be_enabled()
    let_time_pass(page, 60)
    player.hears("The review has expired. Nothing was sent.")
    expect(player.button("Submit")).to_be_hidden()
    player.audit()

    player.press("New review")
    expect(player.button("Submit")).to_be_enabled()
    server_time.ahead = 60  # the server holds to the expiry, whatever the page's clock says
    player.press("Submit")
    player.hears("The review expired")
    assert "eth_sendTransaction" not in wallet.asked

    player.press("New review")
    player.write(wallet)


def test_dialog_approved_after_the_expiry_is_still_followed(asked, wallet, page, server_time):
    let_time_pass(page, 60)
    server_time.ahead = 60
    asked.hears("The review has expired. Reject the request in the wallet.")

    wallet.approve()
    asked.gets_verdict("Matched")
    asked.sees("The wallet sent this after its review had expired.")


def test_reload_picks_up_a_pending_write_and_holds_back_another(pending, wallet, node, page):
    pending.audit()
    page.reload()
    pending.hears("Pending: reset the tiles")
    pending.audit()
    pending.press("Start a round")
    pending.gets_verdict("Pending")

    node("evm_mine")
    pending.gets_verdict("Matched")
    pending.press("Close")
    pending.sees("Round 1, move 0")
    assert wallet.asked.count("eth_sendTransaction") == 1


def test_write_approved_after_a_reload_is_found_without_its_hash(asked, wallet, page):
    page.reload()
    asked.hears("Not seen yet: reset the tiles")

    hash_ = wallet.approve()  # the page that asked is gone, so nobody hears the answer
    asked.hears("Matched: reset the tiles")
    asked.press("Show")
    expect(asked.fact("Transaction")).to_have_text(hash_)
    expect(asked.fact("In place of")).to_have_count(0)


def test_write_rejected_after_a_reload_can_be_left_behind(asked, wallet, page):
    page.reload()
    asked.press("Show")
    wallet.close_dialog({"error": {"code": 4001}})
    asked.press("Stop waiting", "Reset the tiles Not seen yet", "Forget it")
    expect(page.locator("#writes li")).to_have_count(0)

    asked.press("Start a round")
    asked.write(wallet)


def test_another_tab_sees_the_write_and_sends_no_second(asked, wallet, page):
    other = Player(page.context.new_page())
    other.page.goto(page.url)
    other.press("Start a round")
    other.gets_verdict("Not seen yet")

    wallet.approve()
    other.gets_verdict("Matched")
    assert wallet.asked.count("eth_sendTransaction") == 1


def test_sped_up_write_matches_under_its_new_hash(pending, wallet, node):
    first = pending.fact("Transaction").inner_text()
    second = wallet.replace()
    pending.hears("the wallet has sped this write up")
    node("evm_mine")

    pending.gets_verdict("Matched")
    expect(pending.fact("Transaction")).to_have_text(second)
    expect(pending.fact("In place of")).to_have_text(first)
    altered = pending.result.get_by_role("table", name="What the wallet altered")
    expect(altered.get_by_role("rowheader")).to_have_text(
        ["max fee per gas", "max priority fee per gas"]
    )
    expect(altered.get_by_role("cell")).to_have_text([re.compile(r"^[\d.]+ gwei$")] * 4)


def test_cancelled_write_is_replaced_and_can_be_reviewed_again(pending, wallet, node):
    wallet.replace(to=PLAYER.address, data="0x")
    node("evm_mine")
    node("evm_setAutomine", True)

    pending.gets_verdict("Replaced")
    pending.audit()
    pending.press("New review")
    pending.write(wallet)


def test_reset_that_raced_another_diverges(asked, wallet):
    rival = {key: wallet.request()[key] for key in ("to", "data", "chainId")}
    wallet.broadcast(rival | {"nonce": 0, "gas": 90_000, "gasPrice": 10**10})
    wallet.approve(nonce=1, gas=80_000)

    asked.gets_verdict("Diverged")
    row = asked.result.get_by_role("row", name="round")
    expect(row.get_by_role("cell")).to_have_text(["1", "2"])
    expect(asked.result.get_by_role("row", name="gas limit")).to_contain_text("80000")
    asked.audit()


def test_write_that_the_wallet_starved_of_gas_is_reverted(asked, wallet):
    wallet.approve(gas=25_000)

    asked.gets_verdict("Reverted")
    row = asked.result.get_by_role("row", name="event")
    expect(row.get_by_role("cell")).to_have_text(["Reset", "none"])


def test_reorg_after_the_verdict_is_noticed(asked, wallet, node, page):
    wallet.approve()
    asked.gets_verdict("Matched")
    asked.press("Close")
    asked.sees("Round 1, move 0")

    node("anvil_reorg", 1, [])
    let_time_pass(page, 12)
    asked.hears("Reorged: reset the tiles")
    asked.sees("This wallet has not started a round.")


def test_chain_that_is_rewound_does_not_hold_new_writes_back(asked, wallet, node):
    before = node("evm_snapshot")
    wallet.approve()
    asked.gets_verdict("Matched")

    node("evm_revert", before)
    asked.press("Check again")
    asked.gets_verdict("Reorged")
    asked.press("New review")
    asked.write(wallet)


def test_dead_node_is_named_at_each_step_and_loses_nothing(player, wallet, node):
    def while_down(*buttons):
        node.relay.down = True
        player.press(*buttons)
        player.hears("The node at the server's RPC URL did not answer")
        node.relay.down = False

    player.sees("has not started")
    node.relay.down = True
    player.press("Refresh")
    player.hears("The node at the server's RPC URL did not answer")
    player.audit()
    node.relay.down = False
    player.sees("has not started")  # with no click: the page has noticed
    while_down("Start a round")
    player.press("New review")
    expect(player.button("Submit")).to_be_enabled()
    while_down("Submit")
    player.press("Submit")
    wallet.request()

    node.relay.down = True
    wallet.approve()
    player.hears("Nothing is lost; the page keeps trying.")
    node.relay.down = False
    player.gets_verdict("Matched")


def test_verdict_in_the_banner_can_be_dismissed(pending, node, page):
    pending.press("Close")
    node("evm_mine")
    pending.hears("Matched: reset the tiles")
    pending.press("Hide this result")
    expect(page.locator("#banner")).to_be_empty()


def test_stopped_node_shows_before_the_player_acts_and_goes_when_it_is_back(player, wallet, node):
    player.press("Start a round")
    player.write(wallet)
    player.hears("Choose a tile")
    node.relay.down = True
    player.hears("The page keeps trying.")
    expect(player.tile(5)).to_be_visible()
    node.relay.down = False
    player.hears("Choose a tile")


def test_back_closes_a_review(player, page):
    player.go("Check")
    player.go("On chain")
    player.press("Start a round")
    expect(player.button("Submit")).to_be_enabled()
    page.go_back()
    expect(player.review).to_be_hidden()


def test_review_says_that_the_wallet_is_empty_before_submit(player, node):
    node("anvil_setBalance", PLAYER.address, "0x0")
    player.press("Start a round")
    player.sees(re.compile("is 0 ETH, but the worst-case cost is"))
