"""Time each transform of a config, and its loader by worker count."""

import argparse

from pointdata.cli.config_options import add_config_arguments, loader_config
from pointdata.errors import ConfigError
from pointdata.tables import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    add = parser.add_argument
    add("--workers", type=int, nargs="+", default=[0, 1, 2, 4], help="default: %(default)s")
    add("--seconds", type=float, default=1.0, help="for each measurement (default: %(default)s)")
    add(
        "--step-ms",
        type=float,
        default=0.0,
        help="pause after each batch, as a training step would",
    )


def run(options: argparse.Namespace) -> None:
    from pointdata import build_dataloader
    from pointdata.loader.profiling import time_steps, time_workers

    config = loader_config(options)
    if options.step_ms < 0 or not len(config["dataset"]):
        raise ConfigError("There must be a sample to time, and --step-ms cannot be negative.")
    times = time_steps(config, options.seconds)
    rows = {**times.steps, "dataset and collate": times.total - sum(times.steps.values())}
    print_table(
        ["step", "ms a sample", "share"],
        [
            (name, f"{1000 * seconds:.3f}", f"{seconds / times.total:.0%}")
            for name, seconds in {**rows, "total": times.total}.items()
        ],
    )
    size = build_dataloader(config).batch_size
    print(f"Reading scans takes {1000 * size * times.reading:.3f} ms for each batch of {size}.")
    runs = (
        time_workers(config, n, options.seconds, options.step_ms / 1000) for n in options.workers
    )
    print_table(
        ["workers", "type", "samples/s", "wait, ms a batch"],
        [
            (
                run.workers,
                run.worker_type,
                f"{run.samples_per_second:.0f}",
                f"{1000 * run.wait:.3f}",
            )
            for run in runs
        ],
    )
