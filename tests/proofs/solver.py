"""Asking Bitwuzla, and the two ways for a proof to fail."""

import bitwuzla
import z3
from halmos.sevm import SMTQuery
from halmos.solve import refine

from tests.proofs.terms import Term

TIMEOUT = 600.0
"""Seconds for one question."""


class Refuted(Exception):
    """The claim is false."""


class Undecided(Exception):
    """The claim was neither shown nor refuted. That is a failure, never a proof."""


def example(*conditions: Term, timeout: float = TIMEOUT) -> dict[str, int] | None:
    """Values that meet all the conditions, or None if there are none."""
    question = z3.Solver()
    question.add(z3.simplify(z3.And(conditions)))
    # halmos leaves division as an unknown function, which `refine` defines.
    text = refine(SMTQuery(question.to_smt2(), [])).smtlib

    options = bitwuzla.Options()
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    options.set(bitwuzla.Option.TIME_LIMIT_PER, int(1000 * timeout))
    # Approximating products first makes the whole-board check ten times slower to prove.
    options.set(bitwuzla.Option.ABSTRACTION, False)
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    # z3 has its own names for a division by something other than zero.
    text = text.replace("bvudiv_i", "bvudiv").replace("bvurem_i", "bvurem")
    parser.parse(f"(set-logic QF_BV){text.replace('(check-sat)', '')}", True, False)

    solver = parser.bitwuzla()
    answer = solver.check_sat()
    if answer == bitwuzla.Result.UNSAT:
        return None
    if answer != bitwuzla.Result.SAT:
        raise Undecided(f"the solver ran out of its {timeout:g} seconds")
    unknowns = (each for each in parser.get_declared_funs() if each.sort().is_bv())
    return {each.symbol(): int(solver.get_value(each).value(2), 2) for each in unknowns}


def refute_if_possible(fault: str, *conditions: Term) -> None:
    if (values := example(*conditions)) is not None:
        shown = (f"{name}={value:#x}" for name, value in sorted(values.items()) if value < 2**256)
        raise Refuted(f"{fault}, with {', '.join(shown)}")
