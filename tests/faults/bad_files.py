"""Feeds bad files to every reader, in a process of its own. Prints how many."""

import json
import random
import re
import resource
import sys
import traceback
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from pointdata import load_config
from pointdata.converters.journal import Journal
from pointdata.datasets import HDF5Dataset
from pointdata.errors import PointdataError
from pointdata.formats import labels, nuscenes_tables
from pointdata.formats.database import parse_index
from pointdata.formats.files import read_bytes
from pointdata.formats.images import read_image_shape
from pointdata.formats.infos import read_infos
from pointdata.formats.kitti_calibration import read_calibration
from pointdata.formats.kitti_planes import read_plane
from pointdata.formats.manifest import read_manifest
from pointdata.formats.manifest_csv import read_listing
from pointdata.formats.point_statistics import format_statistics, read_statistics
from pointdata.formats.scans import read_scan
from pointdata.formats.split_lists import read_split
from pointdata.stores import HDF5Writer
from pointdata.stores.pack_format import Description
from tests.formats.test_point_files import write_scan
from tests.trees import base_points

ROUNDS = 550
TOKENS = b'nan|-inf|1e999|-1|0|99999999999999999999|"|\0|\xff|,|;|\n|\r|[|{|null|[]|{}|#|a| '.split(
    b"|"
)
AXES = dict(x=1, y=2, z=3)
BOX = {"obj_type": "Car", "psr": dict(position=AXES, scale=AXES, rotation=AXES)}


def spoil(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(min(len(data), rng.choice([300, 1 << 30])) + 1)
        stop, kind = start + rng.choice([0, 1, 4, 30]), rng.randrange(5)
        if kind == 0 and (words := list(re.finditer(rb"[\w.-]+", data[:3000]))):
            start, stop = rng.choice(words).span()
        new = [
            rng.choice(TOKENS),
            rng.choice(TOKENS),
            rng.randbytes(stop - start),
            data[start:stop] * 3,
            b"",
        ]
        data = data[:start] + new[kind] + (b"" if rng.random() < 0.05 else data[stop:])
    return data


def clean_files(scene, nuscenes, folder):
    """A name, good bytes and a reader for each format."""
    for path, read in (
        (scene / "training/label_2/000000.txt", labels.read_kitti),
        (scene / "training/calib/000000.txt", read_calibration),
        (scene / "training/planes/000000.txt", read_plane),
        (scene / "training/image_2/000000.png", read_image_shape),
        (scene / "ImageSets/train.txt", lambda p: read_split(p, {"000000": ""}, "scan")),
        (scene / "kitti_manifest.json", read_manifest),
        (scene / "kitti_infos_val.pkl", read_infos),
        (scene / "kitti_dbinfos_train.pkl", lambda p: parse_index(read_bytes(p), p)),
        (nuscenes / "nuscenes_infos_val.pkl", read_infos),
        (
            nuscenes.with_name("raw") / "v1.0-mini/calibrated_sensor.json",
            lambda p: nuscenes_tables._table(folder, p.stem, nuscenes_tables.Mount),
        ),
    ):
        yield path.name.replace("kitti_infos", "a_infos"), path.read_bytes(), read
    yield "a.txt", b"x y z dx dy dz yaw class\n1 2 3 4 2 1.5 0.1 Car\n", labels.read_plain
    yield "b.txt", b"1 2 3 4 2 1.5 0.1 Car 0.9\n" * 2, labels.read_plain_results
    yield "a.json", json.dumps([BOX]).encode(), labels.read_sustechpoints
    yield "a.csv", b'path,label,size\na.npy,chair,1\n"b c.npy",bed,2\n', read_listing
    yield "a.yaml", b"data_root: a\nsteps:\n- &s {type: A, range: [1, 2]}\n- *s\n", load_config
    yield "b.json", format_statistics(9, np.ones(4), np.ones(4)).encode(), read_statistics
    Description("lmdb", False, ["a"], {"b": (1, 2)}).write(folder)
    yield "pack.json", (folder / "pack.json").read_bytes(), lambda _: Description.read(folder)
    yield "a.bin", base_points().tobytes(), partial(read_scan, width=4)
    for name in ("a.npy", "a.pcd", "a.ply", "a.las", "a.laz"):
        write_scan(folder / name, base_points())
        yield name, (folder / name).read_bytes(), partial(read_scan, width=None)
    rows = b"1 2 3\n4 5 6\n"
    axes = b"".join(b"property float %c\n" % axis for axis in b"xyz")
    ply = b"ply\nformat ascii 1.0\nelement vertex 2\n%send_header\n" % axes
    pcd = b"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA ascii\n"
    yield "b.ply", ply + rows, partial(read_scan, width=None)
    yield "b.pcd", pcd + rows, partial(read_scan, width=None)
    with HDF5Writer(folder / "shards", ["a", "b"], ragged=["data"]) as writer:
        for label in (0, 1):
            writer.append(data=base_points(), label=label)
    shard = (folder / "shards/shard_00000.h5").read_bytes()
    yield "a.h5", shard, lambda path: list(HDF5Dataset(path))
    journal = (scene / ".pointdata-kitti-journal").read_bytes()[:100_000]
    yield "journal", journal, lambda path: Journal(path, is_writable=False).close()


def damaged(scene, nuscenes, folder):
    count, crashes = 0, {}
    for name, data, read in list(clean_files(scene, nuscenes, folder)):
        (folder / name).write_bytes(data)
        read(folder / name)
        for seed in range(ROUNDS):
            (folder / name).write_bytes(spoil(data, random.Random(seed)))
            count += 1
            try:
                read(folder / name)
            except PointdataError:
                pass
            except Exception as error:
                crashes[name, type(error)] = f"{name}, seed {seed}: {traceback.format_exc(-2)}"
    assert not crashes, "\n".join(crashes.values())
    return count


def oversized(scene, nuscenes, folder):
    scan, many = partial(read_scan, width=4), b"9" * 11
    aliases = "".join(f"k{i + 1}: &k{i + 1} [{f'*k{i}, ' * 9}]\n" for i in range(12))
    cases = [
        ("a.bin", 100 << 30, scan),
        ("b.bin", 16 * 50_000_001, scan),
        ("a.pcd", b"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS %s\nDATA binary\n" % many, scan),
        ("a.ply", b"ply\nformat ascii 1.0\nelement vertex %s\nend_header\n" % many, scan),
        ("a.txt", 100 << 30, labels.read_kitti),
        ("b.txt", b"1 2 3 4 2 1.5 0.1 Car\n" * 10_001, labels.read_plain),
        ("c.txt", b"1," * 1_000_000, labels.read_plain),
        ("a.json", json.dumps([BOX] * 10_001).encode(), labels.read_sustechpoints),
        ("a.csv", 100 << 30, read_listing),
        ("a.py", b"a = " + b"[" * 60 + b"]" * 60, load_config),
        ("a.yaml", f"k0: &k0 [1]\n{aliases}".encode(), load_config),
    ]
    for name, content, read in cases:
        with open(folder / name, "wb") as file:
            file.truncate(content) if isinstance(content, int) else file.write(content)
        with pytest.raises(PointdataError, match="limit"):
            read(folder / name)
        (folder / name).unlink()
    return len(cases)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + (2 << 30),) * 2)
    print(globals()[sys.argv[1]](*map(Path, sys.argv[2:])))
