import json
import socket
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest

from shiftora import loopback
from shiftora.errors import BadInput
from shiftora.jsonrpc.server import MAX_BODY, listen
from tests.devnode import traffic
from tests.devnode.traffic import request, sign

CHAIN_ID = json.dumps(request("eth_chainId"))


@pytest.fixture
def connection(chain, capfd):
    with (
        listen(chain.handle, 0) as port,
        closing(HTTPConnection("127.0.0.1", port, timeout=60)) as opened,
    ):
        yield opened
    assert capfd.readouterr() == ("", "")


def ask(connection, body, headers=None, method="POST"):
    connection.request(method, "/", body, headers or {})
    response = connection.getresponse()
    return response, json.loads(response.read() or "null")


def test_one_connection_serves_many_requests(connection):
    assert ask(connection, CHAIN_ID)[1]["result"] == "0x539"
    first = connection.sock
    assert [each["result"] for each in ask(connection, f"[{CHAIN_ID}]")[1]] == ["0x539"]
    assert ask(connection, '{"jsonrpc": "2.0", "method": "eth_chainId"}')[1] is None
    assert connection.sock is first is not None


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"\xff\xfe", b"NaN", b"[" * 1_000_000, b"9" * 100_000],
    ids=["empty", "truncated", "not UTF-8", "NaN", "deep", "long number"],
)
def test_malformed_json_is_a_parse_error(connection, body):
    assert ask(connection, body)[1]["error"]["code"] == -32700
    assert ask(connection, CHAIN_ID)[1]["result"] == "0x539"


def test_too_great_a_length_is_refused_before_the_body_is_read(connection):
    response, answer = ask(connection, None, {"Content-Length": MAX_BODY + 1})
    assert (response.status, answer["error"]["code"]) == (413, -32600)


@pytest.mark.parametrize("length", ["-1", "many", "9" * 5000], ids=["negative", "word", "endless"])
def test_a_length_that_is_not_http_is_refused_before_the_body_is_read(connection, length):
    connection.request("POST", "/", None, {"Content-Length": length})
    assert connection.getresponse().status == 400


def test_a_chunked_body_is_read_up_to_the_limit(connection):
    largest = CHAIN_ID.encode().ljust(MAX_BODY)
    assert ask(connection, iter([largest[:9], largest[9:]]))[1]["result"] == "0x539"
    response, answer = ask(connection, iter([largest, b" "]))
    assert (response.status, answer["error"]["code"]) == (413, -32600)


def test_a_visit_from_a_browser_is_told_what_this_is(connection):
    response, answer = ask(connection, None, method="GET")
    assert response.status == 405
    assert "JSON-RPC" in answer["error"]["message"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "shiftora.example"},
        {"Host": "localhost.example:8545"},
        {"Origin": "https://shiftora.example"},
        {"Origin": "http://127.0.0.1.example"},
        {"Origin": "null"},
    ],
    ids=str,
)
@pytest.mark.parametrize("method", ["POST", "OPTIONS"])
def test_a_foreign_host_or_origin_is_refused(connection, node, headers, method):
    send = json.dumps(request("eth_sendRawTransaction", sign()))
    response, _ = ask(connection, send if method == "POST" else None, headers, method)
    assert (response.status, response.getheader("Access-Control-Allow-Origin")) == (403, None)
    assert node("eth_blockNumber") == "0x0"


@pytest.mark.parametrize(
    "origin",
    [
        "http://localhost:5173",
        "http://127.0.0.1:8000",
        "http://[::1]",
        "chrome-extension://abcdefghijklmnopabcdefghijklmnop",
        "moz-extension://0f8fad5b-d9cb-469f-a165-70867728950e",
    ],
)
def test_a_local_page_or_an_extension_may_call(connection, origin):
    for method, body in (("OPTIONS", None), ("POST", CHAIN_ID)):
        response, _ = ask(connection, body, {"Origin": origin, "Host": "localhost:8545"}, method)
        assert (response.status, response.getheader("Access-Control-Allow-Origin")) == (200, origin)


@pytest.mark.xfail(sys.version_info[:2] == (3, 12), reason="Python 3.12 caps recursion through C")
def test_a_contract_that_calls_itself_does_not_overflow_the_server_thread(connection, node):
    call = {"to": node.deploy("5f5f5f5f5f 30 5a f1")}
    assert ask(connection, json.dumps(request("eth_call", call)))[1]["result"] == "0x"


def test_a_busy_port_is_named(chain, connection):
    with (
        pytest.raises(BadInput, match=f"port {connection.port}: "),
        listen(chain.handle, connection.port),
    ):
        pass


def test_an_impossible_port_is_named(chain):
    with pytest.raises(BadInput, match="port 65536 is not"), listen(chain.handle, 65536):
        pass


def test_leaving_the_context_hangs_up_and_frees_the_port(chain):
    with listen(chain.handle, 0) as port:
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        ask(connection, CHAIN_ID)
    with closing(connection):
        assert connection.sock.recv(1, socket.MSG_PEEK) == b""
    with listen(chain.handle, port):
        assert traffic.Client.at(f"http://127.0.0.1:{port}")("eth_chainId") == "0x539"


def test_reserved_port_is_given_to_nobody_else_and_can_still_be_listened_on():
    port = loopback.reserved(0)
    for _ in range(50_000):
        with loopback.bind(0) as other:
            assert other.getsockname()[1] != port
    loopback.bind(port).close()
