"""A private anvil fork. It knows the real node only as a relay, through which it can only read."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from http.client import HTTPException
from typing import Any

from shiftora.errors import Refused
from shiftora.evidence.facts import Json
from shiftora.rpc.relay import Relay
from shiftora.text import without_urls

Request = tuple[str, Sequence[Any]]

_FLAGS = (
    *("--accounts", "0", "--no-cors", "--quiet", "--no-request-size-limit"),
    *("--no-storage-caching", "--no-rate-limit", "--retries", "0", "--timeout", "120000"),
    "--disable-default-create2-deployer",  # or it would be there on a chain that lacks it
    "--disable-code-size-limit",  # the limit is the chain's, which a fork does not know
)
_INHERITED = ("PATH", "HOME")


class Fork:
    def __init__(self, anvil: Callable[[Any], Any], relay: Relay) -> None:
        self._anvil, self.relay = anvil, relay

    def answers(self, requests: Sequence[Request]) -> list[Json]:
        """Each has a `result` or an `error`. anvil runs a batch in any order."""
        batch = [
            {"jsonrpc": "2.0", "id": index, "method": method, "params": params}
            for index, (method, params) in enumerate(requests)
        ]
        try:
            answers = self._anvil(batch) if batch else []
        except (OSError, HTTPException):
            raise Refused("the anvil fork stopped answering") from None
        finally:
            self.relay.require_no_fault()
        return sorted(answers, key=lambda answer: int(answer["id"]))

    def results(self, requests: Sequence[Request]) -> list[Any]:
        answers = self.answers(requests)
        for (method, _), answer in zip(requests, answers, strict=True):
            if "error" in answer:
                raise unsupported(method, answer)
        return [answer["result"] for answer in answers]

    def ask(self, method: str, *params: Any) -> Any:
        return self.results([(method, params)])[0]


def unsupported(method: str, answer: Json) -> Refused:
    said = without_urls(answer["error"]["message"])[:300]
    return Refused(f"the anvil fork refused {method}: {said}; Shiftora is tested with anvil 1.7")


@contextmanager
def forked(relay: Relay, *flags: str) -> Iterator[Fork]:
    """It keeps the chain's id, and has no accounts."""
    from shiftora.devnode.anvil import started  # most writes need no fork
    from shiftora.jsonrpc.server import serving

    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    with ExitStack() as stack:
        url = stack.enter_context(serving(relay.answer))
        # anvil reads the .env file of the folder that it runs in, and keeps old states there.
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="shiftora-fork-"))
        source = "--fork-url", url, "--fork-block-number", str(relay.block), "--cache-path", "."
        try:
            anvil = stack.enter_context(started(0, [*_FLAGS, *flags, *source], env, scratch))
        except Refused:
            relay.require_no_fault()
            raise
        yield Fork(anvil, relay)
