"""Previewing a script, beside running it alone on a fork: time, memory and the node's requests.

Every twentieth step creates a contract, and the others write to it. Memory is the peak of the
largest process. Requests grow with the accounts and the storage touched, not with the steps.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from tests.benchmarks.budgets import judge
from tests.support.anvil import anvil
from tests.support.programs import foundry
from tests.support.proxy import proxied

SENDER = "0x00000000000000000000000000000000DeaDBeef"
RUNS = 2
CONTRACT = """
event Granted:
    holder: indexed(uint256)
    amount: uint256

owner: public(address)
total: public(uint256)
grants: public(HashMap[uint256, uint256])

@deploy
def __init__():
    self.owner = msg.sender

@external
def grant(holder: uint256, amount: uint256):
    assert msg.sender == self.owner
    self.grants[holder] = amount
    self.total += amount
    log Granted(holder=holder, amount=amount)
"""
SCRIPTS = {
    "Ape": """
import os
from ape import accounts, project

def main():
    sender = accounts[os.environ["ETH_FROM"]]
    for step in range(int(os.environ["STEPS"])):
        if step % 20 == 0:
            grants = project.Grants.deploy(sender=sender)
        else:
            grants.grant(step, step + 1, sender=sender)
""",
    "cast": """
set -e
code=$(vyper contracts/Grants.vy)
for step in $(seq 0 $((STEPS - 1))); do
    if [ $((step % 20)) = 0 ]; then
        grants=$(cast compute-address "$ETH_FROM" | grep -o '0x.*')
        cast send --unlocked --create "$code"
    else
        cast send --unlocked "$grants" 'grant(uint256,uint256)' "$step" $((step + 1))
    fi
done
""",
    "web3.py": """
import os, pathlib, vyper
from web3 import Web3

w3 = Web3(Web3.HTTPProvider(os.environ["ETH_RPC_URL"]))
w3.eth.default_account = os.environ["ETH_FROM"]
source = pathlib.Path("contracts/Grants.vy").read_text()
build = vyper.compile_code(source, output_formats=["abi", "bytecode"])
for step in range(int(os.environ["STEPS"])):
    if step % 20 == 0:
        sent = w3.eth.contract(**build).constructor().transact()
        address = w3.eth.wait_for_transaction_receipt(sent)["contractAddress"]
        grants = w3.eth.contract(address, abi=build["abi"]).functions
    else:
        w3.eth.wait_for_transaction_receipt(grants.grant(step, step + 1).transact())
""",
}
COMMANDS = {
    "Ape": "ape run deploy --network ethereum:local:foundry",
    "cast": "sh scripts/deploy.sh",
    "web3.py": "python scripts/deploy.py",
}


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    requests: int
    round_trips: int


def environment(steps: int) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if "SHIFTORA" not in name}
    programs = Path(sys.executable), foundry("anvil"), foundry("cast")
    folders = [*(str(program.parent) for program in programs), kept["PATH"]]
    return kept | {"PATH": os.pathsep.join(folders), "STEPS": str(steps)}


def alone(node: Any, folder: Path, command: str, steps: int) -> float:
    """The seconds from starting a plain anvil fork to the script's end."""
    start = time.perf_counter()
    flags = "--fork-url", node.url, "--no-storage-caching", "--no-rate-limit"
    with anvil(*flags, "--accounts", "0") as url, proxied(url) as fork:
        for method, *params in (
            ("anvil_impersonateAccount", SENDER),
            ("anvil_setBalance", SENDER, hex(10**24)),
        ):
            fork.ask_node({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        told = environment(steps) | {
            "ETH_RPC_URL": url,
            "APE_FOUNDRY_HOST": url,
            "ETH_FROM": SENDER,
        }
        subprocess.run(command.split(), cwd=folder, env=told, check=True, capture_output=True)
        return time.perf_counter() - start


def previewed(node: Any, folder: Path, command: str, steps: int) -> Measured:
    """The memory is the peak of the largest process: Shiftora, anvil or the script."""
    node.requests, node.round_trips = [], 0
    preview = [sys.executable, "-m", "shiftora", "preview", "--run", command, "--sender", SENDER]
    start = time.perf_counter()
    process = subprocess.Popen(
        [*preview, "--rpc", node.url, "--out", "preview.json"],
        cwd=folder,
        env=environment(steps),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if (
        process.returncode
        or len(json.loads((folder / "preview.json").read_text())["steps"]) != steps
    ):
        sys.exit(f"`{command}` did not give a preview of {steps:,} steps, so nothing was measured")
    return Measured(seconds, usage.ru_maxrss / 1024, len(node.requests), node.round_trips)


def main() -> None:
    results: list[tuple[str, float, float]] = []
    with anvil() as url, proxied(url) as node, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("contracts", "scripts"):
            (folder / name).mkdir()
        (folder / "contracts/Grants.vy").write_text(CONTRACT)
        for name, command in COMMANDS.items():
            (folder / f"scripts/deploy.{'sh' if name == 'cast' else 'py'}").write_text(
                SCRIPTS[name]
            )
            arguments = node, folder, command, 100
            pairs = [(alone(*arguments), previewed(*arguments)) for _ in range(RUNS)]
            script, hundred = min(each for each, _ in pairs), min(each for _, each in pairs)
            print(f"{name}, 100 steps: alone {script:.2f} s; previewed {described(hundred)}")
            results.append((f"A preview of {name}, to the script", hundred.seconds / script, 2))
        thousand = previewed(node, folder, command, 1_000)
        print(f"{name}, 1,000 steps: previewed {described(thousand)}")
    judge(
        *results,
        ("Time for 1,000 steps, as a multiple of 100", thousand.seconds / hundred.seconds, 12),
        ("Peak memory for 1,000 steps, in MB", thousand.megabytes, 300),
    )


def described(run: Measured) -> str:
    asked = f"{run.requests} requests in {run.round_trips} round trips"
    return f"{run.seconds:.2f} s, {run.megabytes:.0f} MB, {asked}"


if __name__ == "__main__":
    main()
