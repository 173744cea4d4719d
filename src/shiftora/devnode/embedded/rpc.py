"""The embedded chain behind JSON-RPC 2.0: requests, batches and errors."""

import inspect
import threading
from collections.abc import Callable
from typing import Any

from shiftora.devnode.embedded import faults
from shiftora.devnode.embedded.faults import InvalidParams, RpcError
from shiftora.devnode.embedded.methods import Methods

MAX_BATCH = 1000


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
        """The response to a decoded request or batch, or None if it held only notifications.

        Any thread may call this. No other request runs in the middle of a batch.
        """
        with self._lock:
            if not isinstance(payload, list):
                return self._respond(payload)
            if not 0 < len(payload) <= MAX_BATCH:
                problem = f"a batch holds 1 to {MAX_BATCH} requests"
                return RpcError(faults.INVALID_REQUEST, problem).response()
            return [response for each in payload if (response := self._respond(each))] or None

    def _respond(self, request: object) -> dict[str, object] | None:
        if not (
            isinstance(request, dict)
            and request.get("jsonrpc") == "2.0"
            and isinstance(request.get("method"), str)
            and type(request.get("id")) in (str, int, type(None))
        ):
            problem = 'a request is an object with "jsonrpc": "2.0", a method and an id'
            return RpcError(faults.INVALID_REQUEST, problem).response()
        request_id = request.get("id")
        try:
            result = self._run(request["method"], request.get("params"))
            response = {"jsonrpc": "2.0", "id": request_id, "result": result}
        except RpcError as error:
            response = error.response(request_id)
        except Exception as error:  # a fault in the EVM must cost one request, not the chain
            problem = f"internal error: {type(error).__name__}: {error}"
            response = RpcError(faults.INTERNAL_ERROR, problem).response(request_id)
        return response if "id" in request else None

    def _run(self, name: str, arguments: object) -> object:
        method = self._methods.get(name)
        if method is None:
            problem = f"the method {name[:64]} does not exist/is not available"
            raise RpcError(faults.METHOD_NOT_FOUND, problem)
        arguments = [] if arguments is None else arguments
        if not isinstance(arguments, list):
            raise InvalidParams("params must be a list")
        signature = inspect.signature(method)
        try:
            signature.bind(*arguments)
        except TypeError:
            raise InvalidParams(f"{name} takes [{', '.join(signature.parameters)}]") from None
        return method(*arguments)
