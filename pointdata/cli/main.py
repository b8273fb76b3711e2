"""The `pointdata` command."""

import argparse
import io
import sys
from collections.abc import Sequence

from pointdata.cli import browse, check, create_data, demo, evaluate, pack, profile, split, stats
from pointdata.errors import PointdataError

COMMANDS = {
    "create-data": create_data,
    "check": check,
    "browse": browse,
    "stats": stats,
    "profile": profile,
    "evaluate": evaluate,
    "pack": pack,
    "split": split,
    "demo": demo,
}


def _parser(command: str | None) -> argparse.ArgumentParser:
    if command is not None:
        parser = argparse.ArgumentParser(description=COMMANDS[command].__doc__)
        parsers = {command: parser}
    else:
        parser = argparse.ArgumentParser("pointdata", description="Data for LiDAR 3D detection.")
        choices = parser.add_subparsers(required=True, metavar="COMMAND")
        parsers = {
            name: choices.add_parser(name, help=module.__doc__, description=module.__doc__)
            for name, module in COMMANDS.items()
        }
    for name, own in parsers.items():
        COMMANDS[name].add_arguments(own)
        own.set_defaults(run=COMMANDS[name].run)
    return parser


def main(arguments: Sequence[str] | None = None, command: str | None = None) -> int:
    """Run a command line, or with `command` that command's own arguments. Gives the exit code."""
    options = _parser(command).parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a class name must not crash a report
    try:
        return options.run(options) or 0
    except (PointdataError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
