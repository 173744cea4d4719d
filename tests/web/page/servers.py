"""The server in a thread, and anvil behind a relay whose URL holds an API key."""

import asyncio
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import uvicorn

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from shiftora.games.practice import open_practice
from shiftora.games.web.server import create_app
from shiftora.rpc.node import Node
from shiftora.rpc.signers import Signer
from shiftora.workflows.predict.named import preview_packaged
from shiftora.workflows.send.release import deploy
from shiftora.workflows.send.runner import Runner
from tests.support.anvil import anvil

API_KEY = "k3y0fTheN0de"


class Anvil:
    """Calling it is a JSON-RPC request that does not pass the relay."""

    def __init__(self, client, relay, manifest):
        self._client, self.relay, self.manifest = client, relay, manifest
        self.url = f"http://127.0.0.1:{relay.server_port}/v3/{API_KEY}"

    def __call__(self, method, *params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        answer = self._client.post("", json=request).json()
        assert "error" not in answer, answer
        return answer["result"]

    def nonce(self, account):
        return int(self("eth_getTransactionCount", account.address, "pending"), 16)


class _Relay(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.down:
            return
        headers = {"Content-Type": "application/json"}
        answer = self.server.forged or self.server.node.post("", content=body, headers=headers).text
        self.send_response(200)
        self.end_headers()
        self.wfile.write(answer.encode())

    def log_message(self, *_):
        pass


@contextmanager
def deployed_anvil(folder, *flags):
    with (
        anvil(*flags) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), _Relay) as relay,
    ):
        node, signer = Node.at(url), Signer(DEVELOPMENT_ACCOUNTS[0].key)
        release = preview_packaged(node, signer.address)
        deploy(Runner(node, signer, home=folder), release, folder / "manifest.json")
        relay.node, relay.down, relay.forged = client, False, None
        threading.Thread(target=relay.serve_forever, args=[0.05]).start()
        try:
            yield Anvil(client, relay, folder / "manifest.json")
        finally:
            relay.shutdown()


@contextmanager
def serving(data, site, hidden=(), port=0):
    """Yield the server's URL. Afterwards, fail if any response held a key or one of `hidden`."""
    said, servers, started = [], [], threading.Event()

    async def run(listener):
        async with open_practice(data) as practice:
            app = create_app(practice, site)

            async def overheard(scope, receive, send):
                async def note(message):
                    said.append(repr(message))
                    await send(message)

                await app(scope, receive, note)

            config = uvicorn.Config(overheard, log_config=None, lifespan="off", ws="none")
            servers.append(uvicorn.Server(config))
            started.set()
            await servers[0].serve([listener])

    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=asyncio.run, args=[run(listener)])
        thread.start()
        assert started.wait(60)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            servers[0].should_exit = True
            thread.join()
    everything = "".join(said)
    keys = [account.key[2:] for account in DEVELOPMENT_ACCOUNTS]
    assert [secret for secret in (*keys, *hidden) if secret in everything] == []
    assert "'status': 500" not in everything
