"""JSON-RPC errors. Codes and opening words follow geth's, which clients match on."""

from eth_utils.hexadecimal import encode_hex

from shiftora.jsonrpc import INVALID_PARAMS, REJECTED

SIMULATION_HALTED = -32015
REVERTED = 3


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: bytes | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data

    def as_json(self) -> dict[str, object]:
        data = {} if self.data is None else {"data": encode_hex(self.data)}
        return {"code": self.code, "message": str(self), **data}


class InvalidParams(RpcError):
    def __init__(self, message: str) -> None:
        super().__init__(INVALID_PARAMS, f"invalid params: {message}")


class NotAllowed(RpcError):
    """A well-formed request that the chain's rules or state do not allow."""

    def __init__(self, message: str) -> None:
        super().__init__(REJECTED, message)
