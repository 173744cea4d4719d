"""The embedded chain behind JSON-RPC."""

import inspect
import threading
from collections.abc import Callable
from typing import Any

from shiftora.devnode.embedded.faults import InvalidParams, RpcError
from shiftora.devnode.embedded.methods import Methods
from shiftora.jsonrpc import METHOD_NOT_FOUND, error, respond


class EmbeddedChain:
    """A new chain in memory, under Prague rules, that mines each transaction at once."""

    def __init__(self) -> None:
        self.deployment: dict[str, Any] | None = None
        """What `shiftora_deployment` answers."""
        self._lock = threading.Lock()
        self._methods: dict[str, Callable[..., object]] = {
            name: method
            for name, method in inspect.getmembers(Methods(), inspect.ismethod)
            if not name.startswith("_")
        }
        self._methods["shiftora_deployment"] = lambda: self.deployment

    def handle(self, payload: object) -> Any:
        """Any thread may call this. No other request runs in the middle of a batch."""
        with self._lock:
            return respond(self._answer, payload)

    def _answer(self, name: str, params: list[Any]) -> dict[str, Any]:
        if not (method := self._methods.get(name)):
            problem = f"the method {name[:64]} does not exist/is not available"
            return error(problem, METHOD_NOT_FOUND)
        signature = inspect.signature(method)
        try:
            signature.bind(*params)
        except TypeError:
            fault = InvalidParams(f"{name} takes [{', '.join(signature.parameters)}]")
            return {"error": fault.as_json()}
        try:
            return {"result": method(*params)}
        except RpcError as fault:
            return {"error": fault.as_json()}
