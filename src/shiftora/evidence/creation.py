"""Where a creation puts its contract."""

import rlp
from eth_hash.auto import keccak
from eth_utils.address import to_checksum_address
from eth_utils.hexadecimal import decode_hex

FACTORY = "0x4e59b44847b379578588920cA78FbF26c0B4956C"
"""The standard CREATE2 factory. Its calldata is a 32-byte salt, then the init code."""
FACTORY_CODE = bytes.fromhex(
    "7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe0"
    "3601600081602082378035828234f58015156039578182fd5b8082525050506014600cf3"
)


def created_address(sender: str, nonce: int) -> str:
    return to_checksum_address(keccak(rlp.encode([decode_hex(sender), nonce]))[12:])


def create2_address(salt: bytes, init_code: bytes) -> str:
    """EIP-1014. No other init code can give the same address."""
    preimage = b"\xff" + decode_hex(FACTORY) + salt + keccak(init_code)
    return to_checksum_address(keccak(preimage)[12:])


def is_contract(code: bytes) -> bool:
    """Whether an account with this code has no key. An EIP-7702 wallet has code and a key."""
    return bool(code) and not code.startswith(b"\xef\x01\x00")
