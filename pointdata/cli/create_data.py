"""Convert a raw dataset to infos, reduced scans and an object database."""

from __future__ import annotations

import argparse
import inspect
from collections import Counter
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pointdata.arguments import argument_names, whole_number
from pointdata.cli.engine_arguments import add_engine_arguments
from pointdata.cli.printing import progress_bar
from pointdata.cli.raw_arguments import add_raw_arguments
from pointdata.converters import BUILT_IN, converter_at
from pointdata.errors import ConfigError, suggestion
from pointdata.tables import print_table

if TYPE_CHECKING:
    from pointdata.converters.report import Report


_DATABASE_ONLY = dict.fromkeys(("kitti", "custom"), "database_only:rebuild_database")
_OWN_OPTIONS = ("run", "dataset", "only_gt_database", "custom_imports")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """An option that is not given is not passed on, so that the converter's default holds."""
    add = partial(parser.add_argument, default=argparse.SUPPRESS)
    parser.add_argument("dataset", help=f"{', '.join(BUILT_IN)}, or a plugin's converter")
    add("--root-path", help="the raw dataset (default: data/DATASET)")
    add("--out-dir", help="where to write (default: the root path)")
    add("--extra-tag", help="the start of the files' names (default: DATASET)")
    add_engine_arguments(parser)
    add("--only-gt-database", action="store_true", help="rebuild the database from the infos")
    add("--schema", help="mmdet3d-1.x (the default), mmdet3d-1.0rc, mmdet3d-0.x or openpcdet")
    add("--with-patches", action="store_true", help="store each object's patch of the image")
    add("--version", help="nuscenes: v1.0 (the default) or v1.0-mini")
    add("--max-sweeps", type=int, help="nuscenes: earlier sweeps for each key frame (default: 10)")
    add_raw_arguments(parser)
    add("--custom-imports", nargs="+", metavar="MODULE", help="modules that register converters")


def _converter(options: argparse.Namespace) -> Any:
    for module in getattr(options, "custom_imports", ()):
        try:
            import_module(module)
        except ImportError as error:
            raise ConfigError(f"--custom-imports: {error}. Is it on PYTHONPATH?") from None
    built_in = _DATABASE_ONLY if "only_gt_database" in options else BUILT_IN
    if options.dataset in built_in:
        return converter_at(built_in[options.dataset])
    if "only_gt_database" in options:
        raise ConfigError(f"--only-gt-database is for {', '.join(_DATABASE_ONLY)}.")
    from pointdata.registry import CONVERTERS, load_plugins

    load_plugins()
    if options.dataset not in CONVERTERS.module_dict:
        hint = suggestion(options.dataset, CONVERTERS.module_dict)
        raise ConfigError(f"There is no converter named {options.dataset!r}. {hint}")
    return CONVERTERS.module_dict[options.dataset]


def run(options: argparse.Namespace) -> None:
    convert = _converter(options)
    given = {key: value for key, value in vars(options).items() if key not in _OWN_OPTIONS}
    whole_number("--workers", given.get("workers", 1), 1)
    if "only_gt_database" in options:
        given = {"root_path": f"data/{options.dataset}", "extra_tag": options.dataset, **given}
    required = {
        p.name for p in inspect.signature(convert).parameters.values() if p.default is p.empty
    }
    for key in ("root_path", "out_dir"):
        if key in required:
            given.setdefault(key, given.get("root_path", f"data/{options.dataset}"))
    known = argument_names(convert)
    if known is None and options.dataset in BUILT_IN:  # it hands them on to these two
        takers = "conversion:convert", "raw_options:RawOptions"
        known = [n for at in takers for n in inspect.signature(converter_at(at)).parameters]
    if wrong := [
        f"--{key.replace('_', '-')}" for key in given if known is not None and key not in known
    ]:
        task = "--only-gt-database" if "only_gt_database" in options else options.dataset
        raise ConfigError(f"{' and '.join(wrong)} cannot be used with {task}.")
    with progress_bar("Converting") as progress:
        report = convert(
            **given, **({"progress": progress} if known is None or "progress" in known else {})
        )
    if report is not None:
        print_report(report)


def print_report(report: Report) -> None:
    counts = [
        Counter(name for frame in frames if frame.objects for name in frame.objects.names)
        for frames in report.splits.values()
    ]
    rows = [["frames", *map(len, report.splits.values())]]
    for name, _ in sum(counts, Counter()).most_common():
        rows.append([name, *(count[name] if count else "-" for count in counts)])
    if report.splits:
        print_table(["", *report.splits], rows)
    for note in report.notes:
        print(note)
    print(f"{'Written to' if report.splits else 'The outputs are in'} {report.out_dir}")
