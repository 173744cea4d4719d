"""Bad requests get problem+json, and change nothing."""

import pytest

from shiftora.games.web.guards import MAX_BODY_BYTES
from tests.web.api.serving import EASY, HARD, assert_problem

JSON = {"content-type": "application/json"}


@pytest.mark.parametrize(
    ("route", "body", "words"),
    [
        ("cells/0/1", '{"digit": 1}', "row"),
        ("cells/1/10", '{"digit": 1}', "column"),
        ("cells/x/1", '{"digit": 1}', "row"),
        *[("cells/1/1", f'{{"digit": {d}}}', "digit") for d in (0, 10, "true", '"5"', 1.5, "NaN")],
        ("cells/1/1", "{}", "digit"),
        ("cells/1/1", "", "body"),
        ("cells/1/1", '{"digit": 1', "not JSON"),
        ("cells/1/1", '{"digit": 1, "\\ud800": 1}', ""),
        pytest.param("cells/1/1", "[" * 100_000, "", id="deep"),
        *[("notes/1/1", f'{{"digits": {d}}}', "digits") for d in ("[0]", "[true]", '"12"', 1)],
        ("position", '{"position": -1}', "position"),
        ("position", '{"position": 1}', "between 0 and 0"),
        pytest.param("position", f'{{"position": {"9" * 5000}}}', "", id="huge"),
    ],
)
def test_bad_input_is_a_400(api, route, body, words):
    path = api.new()

    assert_problem(api.put(f"{path}/{route}", content=body, headers=JSON), 400, words)
    assert api.get(path).json()["moves"] == []


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"puzzle": "123"}, ""),
        ({"puzzle": ""}, ""),
        ({"puzzle": 7}, "puzzle"),
        ({"puzzle": "55" + "0" * 79}, "conflict"),
        ({"puzzle": "123456780" + "000000009" + "0" * 63}, "no solution"),
        ({"puzzle": f"{EASY}\n{HARD}"}, "index"),
        ({"index": 1}, "no puzzle was sent"),
        ({"deduction": False}, "deduction"),
    ],
)
def test_a_bad_puzzle_starts_no_game(api, body, words):
    before = api.get("/games").json()

    assert_problem(api.post("/games", json=body), 400, words)
    assert api.get("/games").json() == before


def test_a_form_is_told_to_send_json(api):
    assert_problem(api.post("/games", data={"puzzle": EASY}), 400, "application/json")


@pytest.mark.parametrize("route", ["", "/hint", "/steps", "/cells/1/1/candidates"])
def test_an_unknown_game_is_a_404(api, route):
    assert_problem(api.get(f"/games/nothing{route}"), 404, "no practice game")


def test_an_unknown_route_or_method_is_a_problem_too(api):
    assert_problem(api.move("/games/%00", 1, 1, 1), 404)
    assert_problem(api.get("/docs"), 404)
    assert_problem(response := api.delete("/games"), 405)
    assert response.headers["allow"] == "GET, POST"


@pytest.mark.parametrize("host", ["example.com", "localhost.example.com", "127.0.0.1@example.com"])
def test_a_foreign_host_is_refused(api, host):
    assert_problem(api.get("/games", headers={"host": host}), 403, "Host")


@pytest.mark.parametrize("origin", ["https://example.com", "null", "http://127.0.0.1:1", ""])
def test_a_foreign_origin_is_refused(api, origin):
    assert_problem(api.post("/games", headers={"origin": origin}), 403, "Origin")


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "[::1]"])
def test_the_servers_own_page_is_served(api, name):
    host = f"{name}:{api.base_url.port}"

    assert api.post("/games", headers={"host": host, "origin": f"http://{host}"}).status_code == 201


@pytest.mark.parametrize("send", [bytes, lambda body: iter([body[:9], body[9:]])])
def test_a_body_is_limited_whether_or_not_it_declares_its_length(api, send):
    largest = b"{}".ljust(MAX_BODY_BYTES)

    assert api.post("/games", content=send(largest), headers=JSON).status_code == 201
    assert_problem(api.post("/games", content=send(largest + b" "), headers=JSON), 413)
