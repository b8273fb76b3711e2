"""The options that say where work runs."""

import argparse
from functools import partial


def add_engine_arguments(parser: argparse.ArgumentParser) -> None:
    add = partial(parser.add_argument, default=argparse.SUPPRESS)
    add("--workers", type=int, help="threads (default: one for each core), or on Ray, tasks")
    add("--engine", choices=["local", "ray"], help="default: local")
    add("--address", help="of the Ray cluster (default: this machine's, or a new one)")
