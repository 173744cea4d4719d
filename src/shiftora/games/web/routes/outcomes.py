"""An outcome as the page shows it: what `--json` prints, with the words that a person needs."""

from shiftora.evidence.checks import MEANINGS, Report
from shiftora.evidence.cost import ether, gwei
from shiftora.games.web.routes.game_json import Json
from shiftora.workflows.check.outcome import Outcome

_UNITS = {"value": ether, "max_fee_per_gas": gwei, "max_priority_fee_per_gas": gwei}


def outcome_json(outcome: Outcome) -> Json:
    differences = [_with_units(each._asdict()) for each in outcome.differences]
    return report_json(outcome) | {"differences": differences}


def report_json(report: Report) -> Json:
    told = report.as_json()
    return told | {
        "reason": _without_flags(told["reason"]),
        "check_reasons": {name: _without_flags(why) for name, why in told["check_reasons"].items()},
        "check_meanings": {name: MEANINGS[name] for name in report.checks},
    }


def _without_flags(words: str) -> str:
    """The page has no command line to add one to."""
    return words.replace("; pass --rpc", "").replace("--rpc", "a node")


def _with_units(difference: dict[str, str]) -> dict[str, str]:
    def shown(value: str) -> str:
        unit = _UNITS.get(difference["field"])
        return unit(int(value)) if unit and value.isdecimal() else value

    return difference | {f"{side}_text": shown(difference[side]) for side in ("reviewed", "actual")}
