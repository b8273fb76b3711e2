"""A class has one label, however its files are laid out."""

import h5py
import numpy as np
import pytest

from pointdata.converters.packing import pack_dataset
from pointdata.datasets import FolderDataset, HDF5Dataset, ManifestDataset
from pointdata.errors import ConfigError, DataError
from pointdata.stores.hdf5_writer import HDF5Writer


def cloud(path, value=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, np.full((4, 3), value, np.float32))


def listing(folder, name, rows, header="path,label"):
    cloud(folder / "a.npy")
    (folder / name).write_text("\n".join([header, *(f"a.npy,{row}" for row in rows)]))
    return folder / name


def test_two_csvs_cannot_number_a_class_differently(tmp_path):
    listing(tmp_path, "train.csv", ["chair", "table"])
    val = listing(tmp_path, "val.csv", ["table"])
    with pytest.raises(DataError, match="table has two labels"):
        ManifestDataset(val)
    assert ManifestDataset(val, classes=["chair", "table"]).targets.tolist() == [1]


def test_numbers_as_labels(tmp_path):
    floats = listing(tmp_path, "a.csv", ["0.0", "2.0", "10.0"])
    assert ManifestDataset(floats).targets.tolist() == [0, 2, 10]
    named = listing(tmp_path, "a.csv", [1, 2])
    assert ManifestDataset(named, classes=["1", "2", "3"]).targets.tolist() == [0, 1]
    with pytest.raises(DataError, match="'-1' is not among"):
        ManifestDataset(listing(tmp_path, "a.csv", [-1, 0, 1]))


def test_further_columns_keep_their_digits(tmp_path):
    path = listing(tmp_path, "a.csv", ["x,007,1532402927647951123"], "path,label,id,time")
    sample = ManifestDataset(path)[0]
    assert (sample["id"], sample["time"]) == ("007", 1532402927647951123)


def test_hdf5_labels_follow_the_stored_names(tmp_path):
    for name, classes in (("a", ["chair", "table"]), ("b", ["table", "chair"])):
        with HDF5Writer(tmp_path / name, classes) as writer:
            writer.append(data=np.zeros((4, 3)), label=classes.index("chair"))
    files = sorted(tmp_path.glob("*/*.h5"))
    assert HDF5Dataset(files).targets.tolist() == [0, 0]
    assert HDF5Dataset(files, classes=["table", "chair"]).targets.tolist() == [1, 1]


def test_no_other_file_stands_in_for_a_missing_one(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update(data=np.zeros((1, 4, 3)), label=[0])
    (tmp_path / "list.txt").write_text("a.h5\ntest/a.h5\n")
    with pytest.raises(DataError, match=r"test/a\.h5"):
        HDF5Dataset(tmp_path / "list.txt")


def test_modelnets_splits_stay_apart(tmp_path):
    for name in ("bed/train/a", "chair/train/b", "chair/test/c"):
        cloud(tmp_path / f"{name}.npy")
    with pytest.raises(ConfigError, match="Give one"):
        FolderDataset(tmp_path)
    assert FolderDataset(tmp_path, split="test", extensions=".npy").targets.tolist() == [1]


def test_a_pack_inside_its_source_that_is_replaced_while_open(tmp_path):
    cloud(tmp_path / "chair/a.npy", 1)
    pack_dataset(tmp_path, tmp_path / "packed", "hdf5")
    dataset = FolderDataset(tmp_path / "packed")
    cloud(tmp_path / "bed/a.npy", 2)
    again = pack_dataset(tmp_path, tmp_path / "packed", "hdf5", overwrite=True)
    assert again.classes == ["bed", "chair"]
    with pytest.raises(DataError, match="replaced"):
        dataset[0]
