"""Prove the claims, and see each refuted on a planted bug.

python -m tests.proofs [--quick] [--only TEXT]
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial

from tests.proofs.builds import altered, build_file, shipped
from tests.proofs.claims import CLAIMS, Claim
from tests.proofs.doubts import DOUBTS
from tests.proofs.solver import Refuted, Undecided


def attempt(title: str, prove: Callable[[], None], expected: str) -> bool:
    started, result, why = time.process_time(), "proved", ""
    try:
        prove()
    except (Refuted, Undecided) as failure:
        result, why = type(failure).__name__.lower(), str(failure)
    print(f"{result:<10}{time.process_time() - started:5.0f} s  {title}", flush=True)
    if result != expected:
        print(f"FAILED: it should be {expected}. {why}", flush=True)
    return result == expected


def prove_with_bug(claim: Claim) -> None:
    claim.prove(altered(claim.contract, claim.bug.old, claim.bug.new))


def main() -> None:
    parser = argparse.ArgumentParser(prog="proofs", description="Prove the shipped bytecode.")
    parser.add_argument("--quick", action="store_true", help="leave out the slow claims")
    parser.add_argument("--only", default="", help="only the claims whose text contains this")
    flags = parser.parse_args()
    titles = {f"{build_file(claim.contract).stem}: {claim.text}": claim for claim in CLAIMS}
    chosen = {
        title: claim
        for title, claim in titles.items()
        if flags.only in title and (claim.quick or not flags.quick)
    }
    if not chosen:
        parser.error(f"no claim contains {flags.only!r}")

    results = [attempt(title, doubt, "undecided") for title, doubt in DOUBTS.items()]
    for title, claim in chosen.items():
        results += [
            attempt(title, partial(claim.prove, shipped(claim.contract)), "proved"),
            attempt(f"  planted: {claim.bug.name}", partial(prove_with_bug, claim), "refuted"),
        ]
    if not all(results):
        sys.exit(f"{results.count(False)} of {len(results)} attempts FAILED.")
    print(f"{len(chosen)} of the {len(CLAIMS)} claims proved, and each refuted on a planted bug.")


if __name__ == "__main__":
    main()
