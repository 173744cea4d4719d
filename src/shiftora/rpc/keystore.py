"""Keys in encrypted files."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from eth_account import Account
from eth_utils.address import is_hex_address, to_checksum_address

from shiftora.errors import BadInput, Refused
from shiftora.evidence.document import read_json
from shiftora.files import typed_path
from shiftora.rpc.signers import Signer

MAX_KEYSTORE_BYTES = 2**16
CIPHER = "aes-128-ctr"


class Keystore:
    """A Web3 Secret Storage file, as geth, cast and Ape write them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                self._fields = read_json(file.read(MAX_KEYSTORE_BYTES))
        except OSError as error:
            # Someone may have typed a key where the file's name belongs.
            name = re.sub(r"[0-9a-fA-F]{64}", "***", str(path))
            raise BadInput(f"cannot read the keystore {name}: {error.strerror}") from None
        except BadInput:
            self._fields = {}
        if not self._fields.keys() & {"crypto", "Crypto"}:
            raise BadInput(f"{path} is not an encrypted JSON keystore")

    @property
    def address(self) -> str | None:
        """The address that the file states, if it states one."""
        stated = self._fields.get("address")
        return to_checksum_address(stated) if stated and is_hex_address(stated) else None

    def unlock(self, password: Callable[[], str]) -> Signer:
        # eth-account deciphers any file as CTR, and the file's checksum does not cover the key
        # that comes out. Another cipher, or a damaged IV, would give a key that is nobody's.
        crypto = self._fields.get("crypto") or self._fields.get("Crypto")
        cipher = crypto.get("cipher") if isinstance(crypto, dict) else None
        if isinstance(cipher, str) and cipher.lower() != CIPHER:
            raise BadInput(
                f"the keystore {self.path} uses the cipher {cipher[:30]!r}, and only {CIPHER} can "
                "be read; export the key again from the wallet that made it"
            )
        secret = password()
        try:
            signer = Signer(Account.decrypt(self._fields, secret))
        except (ValueError, TypeError, LookupError, AttributeError, NotImplementedError) as error:
            if "MAC mismatch" in str(error):
                raise Refused(f"the password does not unlock {self.path}") from None
            raise BadInput(f"the keystore {self.path} is damaged or of an unknown kind") from None
        if self.address not in (None, signer.address):
            raise BadInput(
                f"the keystore {self.path} is damaged: its key is not that of {self.address}, "
                "the address that it states"
            )
        return signer


def ape_keyfile(alias: str) -> Path:
    """Where `ape accounts` keeps the key of an alias."""
    folder = os.environ.get("APE_DATA_FOLDER") or "~/.ape"
    return typed_path(folder) / "accounts" / f"{alias}.json"
