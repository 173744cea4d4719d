"""One view of an Ape contract and a web3.py one."""

from typing import Any

from hexbytes import HexBytes

from shiftora.builds.abi import Abi
from shiftora.errors import BadInput


def abi_of(contract: Any) -> Abi:
    if not getattr(contract, "address", None) or not (
        _is_web3(contract) or hasattr(contract, "contract_type")
    ):
        raise BadInput("that is not a deployed contract of Ape or web3.py")
    if _is_web3(contract):
        return Abi(contract.abi)
    return Abi(contract.contract_type.model_dump(by_alias=True).get("abi", ()))


def code_of(contract: Any) -> bytes:
    code = contract.w3.eth.get_code(contract.address) if _is_web3(contract) else contract.code
    return HexBytes(code)


def views_of(contract: Any) -> Any:
    return contract.caller if _is_web3(contract) else contract


def _is_web3(contract: Any) -> bool:
    return hasattr(type(contract), "all_functions")
