"""Pack a dataset into a few files, for disks on which many small ones are slow."""

import argparse

from pointdata.cli.engine_arguments import add_engine_arguments
from pointdata.cli.printing import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("root", help="a converted dataset, a folder of classes, or a CSV that lists files")
    add("out", help="the pack's folder, to use as data_root")
    add("--backend", default="lmdb", help="lmdb (the default), hdf5, or a plugin's")
    add("--with-images", action="store_true", help="pack the images and their patches too")
    add("--full-scans", action="store_true", help="pack KITTI's uncropped scans too")
    add("--compress", dest="compressed", action="store_true", help="lossless: smaller, but slower")
    add("--overwrite", action="store_true", help="replace a pack that is there")
    add_engine_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from pointdata.converters.packing import pack_dataset

    given = {key: value for key, value in vars(options).items() if key != "run"}
    with progress_bar("Packing") as progress:
        files = pack_dataset(**given, progress=progress).files
    size = sum(size for size, _ in files.values())
    print(f"The pack is in {options.out}: {len(files) + 1} files, {size / 1e6:,.1f} MB")
