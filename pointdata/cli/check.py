"""Read all of a dataset, before or after conversion, and report what is wrong with it."""

import argparse
import json
from collections import Counter
from pathlib import Path

from pointdata.cli.printing import progress_bar
from pointdata.cli.raw_arguments import add_raw_arguments

_SHOWN_OF_A_KIND = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("root", help="a raw dataset, or the out folder of a conversion")
    add("--classes", nargs="+", metavar="NAME", help="any other class is a fault")
    add("--json", nargs="?", const="-", metavar="FILE", help="give all findings as JSON")
    add("--workers", type=int, help="threads (default: one for each core)")
    add_raw_arguments(parser)


def run(options: argparse.Namespace) -> int:
    from pointdata.checks import check_dataset

    given = {key: value for key, value in vars(options).items() if key not in ("run", "json")}
    with progress_bar("Checking") as progress:
        findings = check_dataset(**given, progress=progress)
    report = json.dumps(findings.to_json(), indent=1)
    if options.json == "-":
        print(report)
        return int(bool(findings.faults))
    if options.json:
        Path(options.json).write_text(report)
    seen: Counter[str] = Counter()
    for finding in findings.items:
        seen[finding.kind] += 1
        if seen[finding.kind] <= _SHOWN_OF_A_KIND:
            print(finding)
    for kind, count in seen.items():
        if count > _SHOWN_OF_A_KIND:
            print(f"... and {count - _SHOWN_OF_A_KIND} more of kind {kind!r}. --json has them all.")
    faults = len(findings.faults)
    counts = (
        f"{faults} faults, {len(findings.items) - faults} warnings"
        if findings.items
        else "all is well"
    )
    print(f"Checked {findings.frames} frames: {counts}.")
    return int(bool(faults))
