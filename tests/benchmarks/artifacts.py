"""How long a search takes that has to read 300 artifacts, in each tool's format.

The contracts are those of Safe's npm package, over and over, and one that Ape compiles here. The
peer is `json.loads` on the same files.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from itertools import cycle, islice
from pathlib import Path

from shiftora.builds.catalog import Catalog
from tests.benchmarks.budgets import judge
from tests.support.programs import ROOT, npm_package

COUNT = 300
SECONDS = 1.0
SAFE = "build/artifacts"
UNKNOWN_CODE = bytes(2_000) + b"\x64solc\x43\x00\x08\x1e"


def save(path: Path, fields: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(fields))


def of_solidity() -> None:
    """Hardhat's artifacts as they are, and the same contracts as forge writes them."""
    package = npm_package("@safe-global/safe-contracts", "1.4.1") / SAFE
    info = json.loads(max(package.glob("build-info/*"), key=lambda f: f.stat().st_size).read_text())
    contracts = [
        (source, name, contract)
        for source, named in info["output"]["contracts"].items()
        for name, contract in named.items()
        if contract["evm"]["bytecode"]["object"]
    ]
    for number, (source, name, contract) in enumerate(islice(cycle(contracts), COUNT)):
        hardhat = json.loads((package / source / f"{name}.json").read_text())
        save(Path(f"Hardhat/artifacts/{number}/{name}.json"), hardhat)
        metadata = {
            "rawMetadata": contract["metadata"],
            "metadata": json.loads(contract["metadata"]),
        }
        forge = {"abi": contract["abi"], **contract["evm"], **metadata}
        save(Path(f"forge/out/{number}/{name}.json"), forge)


def of_vyper() -> None:
    """An ERC-20 on snekmate, with the syntax tree and the source maps that Ape keeps."""
    Path("Ape/contracts").mkdir(parents=True)
    source = shutil.copy(ROOT / "tests/fixtures/project/contracts/Token.vy", "Ape/contracts")
    ape = Path(sys.executable).with_name("ape")
    subprocess.run([ape, "compile"], cwd="Ape", check=True, capture_output=True)
    Path(source).unlink()
    file = Path("Ape/.build/__local__.json")
    manifest = json.loads(file.read_text())
    token = manifest["contractTypes"]["Token"]
    save(file, manifest | {"contractTypes": {f"Token{n}": token for n in range(COUNT)}})
    for n in range(COUNT):
        code = token["deploymentBytecode"]["bytecode"]
        fields = {"contract_name": f"Token{n}", "bytecode": code[2:], "abi": token["abi"]}
        save(Path(f"Moccasin/out/Token{n}.json"), fields)


def search() -> None:
    """The worst case: nothing matches, and so every artifact is also ranked."""
    catalog = Catalog()
    assert not list(catalog.starting(UNKNOWN_CODE))
    assert len(catalog.artifacts) == COUNT
    catalog.why_unknown(UNKNOWN_CODE)


def parse() -> None:
    for file in Path().rglob("*.json"):
        json.loads(file.read_bytes())


def seconds(work: Callable[[], None]) -> float:
    """The least processor time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    results = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        of_solidity()
        of_vyper()
        for tool in ("Ape", "Moccasin", "forge", "Hardhat"):
            with chdir(tool):
                ours, peer = seconds(search), seconds(parse)
                size = sum(file.stat().st_size for file in Path().rglob("*.json")) / 10**6
            what = f"{tool}, {size:.0f} MB, {ours / peer:.1f} times json.loads; seconds"
            results.append((what, ours, SECONDS))
    judge(*results)


if __name__ == "__main__":
    main()
