"""Verifying a folder of records offline, beside verifying one: time and peak memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from tests.benchmarks.budgets import judge

RECORDS = 1_000


def measure(target: Path, expected: int) -> tuple[float, int]:
    """The seconds and the peak memory of one `shiftora verify`, in a process of its own."""
    command = [sys.executable, "-m", "shiftora", "verify", str(target), "--json"]
    environment = {name: value for name, value in os.environ.items() if "SHIFTORA" not in name}
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=output, stderr=subprocess.DEVNULL, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        told = json.load(output)
    verdicts = [result["verdict"] for result in told.get("results", [told])]
    if status or verdicts != ["matched"] * expected:
        sys.exit(f"{target} did not give {expected:,} matched records, so nothing was measured")
    return seconds, usage.ru_maxrss


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        played, folder = Path(scratch, "played"), Path(scratch, "records")
        rehearse = [sys.executable, "-m", "shiftora", "rehearse", "--out", str(played)]
        subprocess.run(rehearse, check=True, capture_output=True)
        # The rehearsal's records of both games, over and over. No result is cached between files.
        records = [path.read_bytes() for path in sorted(played.glob("record-*.json"))]
        (folder / "tenth").mkdir(parents=True)
        for number, record in enumerate(islice(cycle(records), RECORDS)):
            (folder / ("" if number % 10 else "tenth") / f"{number}.json").write_bytes(record)
        one = min(measure(folder / "1.json", 1) for _ in range(3))
        tenth, many = measure(folder / "tenth", RECORDS // 10), measure(folder, RECORDS)
    print(f"One record {one[0]:.2f} s, {RECORDS:,} records {many[0]:.2f} s")
    judge(
        (f"Time for {RECORDS:,} records, as a multiple of one", many[0] / one[0], 20),
        ("Their peak memory, as a multiple of that for a tenth of them", many[1] / tenth[1], 1.1),
    )


if __name__ == "__main__":
    main()
