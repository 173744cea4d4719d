"""Many results, each printed as it comes, so that memory stays flat."""

import json
import textwrap
from collections import Counter
from collections.abc import Mapping
from typing import Any

import click

from shiftora.cli.views.outcome import summary_line, verdict_line
from shiftora.cli.views.terminal import err, out
from shiftora.text import plural, without_urls
from shiftora.workflows.check.verifier import Result, gravest_status


class ResultList:
    def __init__(self, as_json: bool) -> None:
        self._as_json, self.status, self.counts = as_json, 0, Counter[str]()
        self._skipped: list[str] = []

    def add(self, result: Result) -> None:
        target, status, report, complaint, error = result
        told: dict[str, Any]
        if report:
            told = report.as_json() | ({"error": complaint} if complaint else {})
            line = summary_line(target, report)
        elif error and status:
            told = {"verdict": None, "error": without_urls(str(error)), **error.facts}
            line = verdict_line("error", told["error"])
        else:
            self._skipped.append(str(target))
            return
        if self._as_json:
            entry = {"file": without_urls(str(target)), "exit_status": status, **told}
            opening = ",\n" if self.counts else '{\n  "results": [\n'
            click.echo(opening + textwrap.indent(json.dumps(entry, indent=2), "    "), nl=False)
        else:
            out.print(line)
        self.counts[told["verdict"] or "with an error"] += 1
        if status == 1 and told["verdict"] in ("matched", "not checked"):
            self.counts["failing --strict"] += 1
        self.status = gravest_status(self.status, status)

    def close(self, more: Mapping[str, object] | None = None) -> None:
        """`more` are further keys for the JSON. There has to be a result by now."""
        if self._as_json:
            rest = json.dumps({"skipped": self._skipped, **(more or {})}, indent=2)
            click.echo(f"\n  ],{rest.removeprefix('{')}")
        tally = [f"{count:,} {verdict}" for verdict, count in self.counts.items()]
        if self._skipped:
            tally.append(f"{plural(len(self._skipped), 'file')} of other kinds skipped")
        (err if self._as_json else out).print(", ".join(tally))
