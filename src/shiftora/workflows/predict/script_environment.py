"""The environment variables of a script: the fork's address, and none of the user's secrets."""

import os
import re
from collections.abc import Collection

from shiftora.errors import BadInput
from shiftora.loopback import HOST
from shiftora.rpc.node import Node

_SECRET = re.compile(
    r"key|passw|passphrase|mnemonic|token|secret|credential|(^|_)(pk|pass|seed|jwt)\d*(_|$)",
    re.IGNORECASE,
)


class ScriptEnvironment:
    def __init__(self, node: Node, passed_on: Collection[str]) -> None:
        self._kept = {
            name: value
            for name, value in os.environ.items()
            if name != "SHIFTORA_RPC" and not node.is_named_in(value)
        }
        for name in passed_on:
            if name not in os.environ:  # it is not repeated, as it may be a secret given by mistake
                raise BadInput("--env takes the name of a variable that is set, without its value")
            if name not in self._kept:
                raise BadInput(
                    f"--env {name} would give away the real node, and a script may only reach the "
                    "fork; it finds that in ETH_RPC_URL"
                )
        self._secrets = [self._kept[name].strip().removeprefix("0x") for name in passed_on]
        self.withheld = sorted(set(filter(_SECRET.search, self._kept)) - set(passed_on))

    def variables(self, url: str, sender: str) -> dict[str, str]:
        kept = {name: value for name, value in self._kept.items() if name not in self.withheld}
        direct = ",".join(filter(None, [kept.get("no_proxy") or kept.get("NO_PROXY"), HOST]))
        return kept | {
            "ETH_RPC_URL": url,
            "APE_FOUNDRY_HOST": url,
            "ETH_FROM": sender,
            # Ape would otherwise know a development account's key, and sign with it.
            "APE_TEST_HD_PATH": "m/44'/60'/1'/1/{}",
            "NO_PROXY": direct,
            "no_proxy": direct,
            "PYTHONUNBUFFERED": "1",  # or a script that hangs would seem to have printed nothing
        }

    def redact(self, text: str) -> str:
        for secret in sorted(filter(None, self._secrets), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text
