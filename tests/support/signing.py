"""cast as an outside signer, with no node."""

import subprocess

from tests.support.network import WALLET
from tests.support.programs import foundry


def signed_by_cast(request, account=WALLET):
    """One of `export`'s transactions, signed, as a line of hex."""
    flags = {
        "--chain": "chainId",
        "--nonce": "nonce",
        "--value": "value",
        "--gas-limit": "gas",
        "--gas-price": "gasPrice" if "gasPrice" in request else "maxFeePerGas",
        "--priority-gas-price": "maxPriorityFeePerGas",
    }
    command = [foundry("cast"), "mktx", "--private-key", account.key.hex()]
    command += [f"{flag}={int(request[key], 16)}" for flag, key in flags.items() if key in request]
    command += ["--legacy"] * ("gasPrice" in request)
    command += [request.get("to", "--create"), request["data"]]
    return subprocess.check_output(command, text=True)
