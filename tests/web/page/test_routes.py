"""The page's routes, with no browser."""

import json
import subprocess
import sys

import httpx
import pytest

from shiftora.evidence.document import digest_of
from shiftora.evidence.record import Record
from shiftora.games.web.page import STATIC
from tests.web.api.serving import assert_problem
from tests.web.page.player import EASY, HARD
from tests.web.page.servers import API_KEY
from tests.web.page.wallet import OTHER, PLAYER

DEVELOPER = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"


class Api(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, trust_env=False, timeout=60)

    def ask(self, kind, account=PLAYER.address, **rest):
        return self.post(
            "/chain/reviews", json={"account": account, "intent": {"kind": kind} | rest}
        )

    def review(self, kind="reset", **rest):
        return self.ask(kind, **rest).raise_for_status().json()["review"]

    def transaction(self, review):
        return self.post("/chain/recheck", json={"review": review}).raise_for_status().json()

    def look(self, review, **flight):
        return self.post("/chain/outcome", json={"review": review, "flight": flight})


@pytest.fixture
def offline(offline_url):
    with Api(offline_url) as api:
        yield api


@pytest.fixture
def api(chain_url):
    with Api(chain_url) as api:
        yield api


@pytest.fixture
def local(local_url):
    with Api(local_url) as api:
        yield api


def resealed(review, **changes):
    fields = review | changes
    return fields | {"digest": digest_of(fields)}


def test_every_response_carries_a_policy_with_no_inline_or_foreign_source(offline):
    for path, status in (("/", 200), ("/static/js/main.js", 200), ("/games", 200), ("/no", 404)):
        response = offline.get(path)
        policy = response.headers["content-security-policy"]
        sources = {word for directive in policy.split(";") for word in directive.split()[1:]}
        assert response.status_code == status
        assert sources == {"'none'", "'self'", "data:"}
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
    for path in ("/static/%2e%2e/server.py", "/static/js", "/static/%00"):
        assert_problem(offline.get(path), 404)


def test_no_script_turns_text_into_markup_or_code():
    scripts = [path.read_text() for path in STATIC.rglob("*.js")]
    sinks = ("innerHTML", "outerHTML", "insertAdjacentHTML", "document.write", "eval(")
    assert scripts
    assert [sink for sink in sinks for script in scripts if sink in script] == []


def test_without_a_deployment_there_are_no_chain_routes(offline):
    assert offline.get("/deployment").json() is None
    assert_problem(offline.ask("reset"), 404)
    assert not any("chain" in path for path in offline.get("/openapi.json").json()["paths"])


def test_tiles_routes_list_slides_solve_and_scramble(offline):
    assert offline.get("/tiles/123456780").json() == {
        "board": "123456780",
        "solved": True,
        "slides": [
            {"cell": 5, "direction": "down", "board": "123450786"},
            {"cell": 7, "direction": "right", "board": "123456708"},
        ],
    }
    first, again = (offline.get("/puzzles/tiles?distance=12&seed=3").json() for _ in range(2))
    assert first == again
    assert len(offline.get(f"/tiles/{first['board']}/solution").json()["cells"]) == 12


def test_bad_puzzle_input_is_refused_with_its_cause(offline):
    for path, status, words in (
        ("/tiles/12345678", 400, "nine cells"),
        ("/tiles/113456780", 400, "repeats 1"),
        ("/tiles/213456780/solution", 409, "cannot be solved"),
        ("/puzzles/tiles?distance=32", 400, "distance"),
        ("/puzzles/sudoku?difficulty=cruel", 400, "difficulty"),
    ):
        assert_problem(offline.get(path), status, words)
    assert_problem(
        offline.post("/puzzles/sudoku", content=b"%PDF-1.7\nstream\n\x00"), 400, "not a text file"
    )
    two = f"{HARD}\n{EASY}"
    assert offline.post("/puzzles/sudoku", content=two).json()["puzzles"] == 2
    assert_problem(offline.post("/puzzles/sudoku?index=3", content=two), 400, "no puzzle 3")


def test_bad_wishes_are_refused_before_any_review(api):
    for response, status, words in (
        (api.ask("steal"), 400, "intent"),
        (api.ask("reset", account="0x12"), 400, "account"),
        (api.ask("slide", cell=9), 400, "cell"),
        (api.ask("slide", cell=7), 409, "tiles: inactive"),
        (api.ask("place", row=0, column=1, digit=1), 400, "row"),
        (api.ask("undo"), 409, "sudoku: not started"),
        (api.ask("start", givens="0" * 81), 409, "more than one solution"),
        (api.ask("commit", game="nothing"), 404, "nothing"),
        (api.get("/chain/accounts/0x12/tiles"), 400, "40 hex digits"),
        (api.get(f"/chain/accounts/{PLAYER.address}/sudoku/hint"), 409, "has not started"),
        (api.post("/chain/development/submit", json={"review": api.review()}), 404, ""),
    ):
        assert_problem(response, status, words)


def test_altered_or_foreign_review_is_refused(api):
    review = api.review()
    (step,) = review["steps"]
    elsewhere = {
        kind: [each | {"address": OTHER.address} for each in step[kind]]
        for kind in ("events", "storage")
    }

    def with_step(**changes):
        return resealed(review, steps=[step | changes])

    for changed, status, words in (
        (review | {"nonce": 99}, 409, "was altered"),
        (review | {"version": 9}, 400, "upgrade"),
        (resealed(review, chain_id=1), 409, "wrong chain"),
        (with_step(to=OTHER.address), 409, '"events" does not follow'),
        (with_step(to=OTHER.address, **elsewhere), 409, "wrong contract"),
        (with_step(data="0x1234"), 409, "no such write"),
        (with_step(data=step["data"] + "00"), 409, '"data" does not follow'),
        (with_step(move=step["move"] | {"game": "chess"}), 409, "no game"),
        (with_step(move=step["move"] | {"after": step["move"]["before"]}), 409, '"after" does not'),
        (with_step(move=step["move"] | {"before": {"board": 1}}), 409, "not a tiles board"),
        (with_step(move=None), 409, "its rules should have predicted"),
        (
            with_step(move=None, to=OTHER.address, runtime_hash=None),
            400,
            "not the review of a move",
        ),
        (with_step(runtime_hash="0x" + "11" * 32), 409, "not the packaged ShiftoraTiles"),
        (resealed(review, labels={step["to"]: {"name": "Bank", "abi": []}}), 409, "no labels"),
        ({}, 400, "not a review"),
    ):
        for path in ("/chain/recheck", "/chain/outcome"):
            assert_problem(api.post(path, json={"review": changed}), status, words)
    assert_problem(api.look(review, signed="0x02"), 400, "signed")


def test_recheck_refuses_a_review_that_the_board_has_left_behind(api, node):
    review = api.review()
    node("eth_sendTransaction", api.transaction(review))

    assert_problem(api.post("/chain/recheck", json={"review": review}), 409, "stale review")


@pytest.mark.parametrize("hash_", [None, "0x" + "ab" * 32], ids=["no hash", "not a transaction's"])
def test_write_with_another_nonce_is_found_by_its_event(api, node, hash_):
    review = api.review()
    transaction = api.transaction(review)
    waiting = api.look(review, hash=hash_).json()
    assert (waiting["verdict"], waiting["transaction_hash"]) == ("pending", hash_)

    node("eth_sendTransaction", transaction | {"from": OTHER.address})
    assert api.look(review, **waiting["flight"]).json()["verdict"] == "pending"
    # A wallet that keeps its own count: the reviewed nonce is the account's, but stays unused.
    review = resealed(review, nonce=5)
    sent = node("eth_sendTransaction", transaction)
    node("evm_mine")
    found = api.look(review, hash=hash_).json()

    assert (found["verdict"], found["flight"]["hash"], found["replaces"]) == ("matched", sent, None)
    assert Record.from_json(found["record"]).inclusion().status == "passed"


@pytest.mark.parametrize(
    ("altered", "verdict"),
    [({"gas": hex(25_000)}, "reverted"), ({"to": PLAYER.address, "data": "0x"}, "replaced")],
)
def test_write_with_no_hash_and_no_event_is_found_by_its_nonce(api, node, altered, verdict):
    review = api.review()
    sent = node("eth_sendTransaction", api.transaction(review) | altered)
    node("evm_mine")
    found = api.look(review).json()

    assert (found["verdict"], found["transaction_hash"], found["replaces"]) == (verdict, sent, None)
    assert Record.from_json(found["record"]).inclusion().status == "passed"


def test_node_that_repeats_its_own_address_is_not_quoted(api, node):
    said = f"key {API_KEY} is not valid for {node.url} on 127.0.0.1:{node.relay.server_port}"
    node.relay.forged = json.dumps({"id": 0, "error": {"code": -32000, "message": said}})

    assert_problem(api.ask("reset"), 409, "key *** is not valid for <URL> on <host>")


def test_development_account_sends_a_review_once_and_only_its_own(local):
    def submit(review, **options):
        return local.post("/chain/development/submit", json={"review": review}, **options)

    review = local.review(account=DEVELOPER)
    assert_problem(submit(local.review()), 409, "wrong wallet")
    assert_problem(submit(review, headers={"Origin": "http://localhost:1"}), 403, "Origin")
    assert local.get(f"/chain/accounts/{DEVELOPER}/tiles").json()["round"] == 0

    sent = submit(review).json()["transaction_hash"]
    assert_problem(submit(review), 409, "stale review")
    assert local.look(review, hash=sent).json()["verdict"] == "matched"
    assert local.get(f"/chain/accounts/{DEVELOPER}/tiles").json()["round"] == 1


# No schema can say that text is a board, an address or a review, or that a move is legal.
SCHEMATHESIS = """
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "400", "404", "409"]

[parameters]
"query.distance" = { dictionary = "near", probability = 0.9 }

[dictionaries.near]
values = [1, 5, 9]
"""


def test_generated_requests_get_only_documented_answers(local_url, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(SCHEMATHESIS)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{local_url}/openapi.json"]
    flags = "--exclude-path-regex ^/games --checks all --seed 1 --max-examples 10"
    flags += " --phases examples,coverage,fuzzing"
    run = subprocess.run(command + flags.split(), cwd=tmp_path, capture_output=True, text=True)

    assert run.returncode == 0, run.stdout + run.stderr
    assert "Tested: 18" in run.stdout
