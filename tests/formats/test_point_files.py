import laspy
import numpy as np
import plyfile
import pypcd4
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointdata.errors import DataError
from pointdata.formats.scan_width import settle_width
from pointdata.formats.scans import read_scan
from tests.trees import base_points


def write_scan(path, points):
    """Through each format's own library."""
    names = ("x", "y", "z", "intensity")
    if path.suffix == ".npy":
        np.save(path, points)
    elif path.suffix == ".pcd":
        pypcd4.PointCloud.from_points(points, names, [points.dtype.type] * 4).save(path)
    elif path.suffix == ".ply":
        records = np.rec.fromarrays(points.T, names=names)
        plyfile.PlyData([plyfile.PlyElement.describe(records, "vertex")]).write(path)
    else:
        las = laspy.create(point_format=0)
        las.header.offsets, las.header.scales = points[0, :3].round(), [1e-5] * 3
        las.x, las.y, las.z, las.intensity = *points[:, :3].T, points[:, 3].astype(int)
        las.write(path)


@pytest.mark.parametrize("suffix", [".npy", ".pcd", ".ply", ".las", ".laz"])
def test_each_format_is_read_and_a_cut_file_is_named(tmp_path, suffix):
    points, path = base_points(), tmp_path / f"a{suffix}"
    points[:, 3] = range(25)
    write_scan(path, points)
    np.testing.assert_allclose(read_scan(path, None), points, atol=1e-5)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(DataError, match=rf"a\{suffix}"):
        read_scan(path, None)


def test_every_real_scan_is_read(shared):
    paths = [p for p in (shared / "kitti_like").rglob("*") if p.suffix in (".pcd", ".npy")]
    counts = {path.name: len(read_scan(path, None)) for path in paths}
    assert len(counts) == 18
    assert (counts["000965.pcd"], counts["room_scan1.pcd"]) == (66781, 112586)
    first = read_scan(shared / "kitti_like/pcd/pcl/min_cut_segmentation_tutorial.pcd", 3)[0]
    np.testing.assert_allclose(first, [72.25, -18.179, 0.85])


@given(st.integers(3, 8), st.booleans(), st.integers(0, 99))
def test_the_width_of_bin_files_is_found(scene, width, is_shuffled, seed):
    rng = np.random.default_rng(seed)
    points = read_scan(scene / "training/velodyne/000000.bin", 4)[: 840 * 20]  # any width fits
    points = np.hstack([points, rng.uniform(0, [30, 1, 255, 5], (len(points), 4))])[:, :width]
    points = np.ascontiguousarray(rng.permutation(points) if is_shuffled else points, np.float32)
    assert settle_width([points.ravel().view(np.uint8)]) == width


@given(
    st.sampled_from(["text", "<", ">"]),
    st.sampled_from([0, 1, 25]),
    st.integers(-1, 1),
    st.booleans(),
)
def test_ply_is_read_as_plyfile_reads_it(tmp_path_factory, form, count, faces_at, has_crlf):
    path, points = tmp_path_factory.mktemp("ply") / "a.ply", base_points()[:count]
    columns = [*points[:, :2].T, points[:, 2].astype("f8"), np.arange(count, dtype="u1")]
    elements = [
        plyfile.PlyElement.describe(np.rec.fromarrays(columns, names="x,y,z,red"), "vertex")
    ]
    if faces_at >= 0:
        faces = np.array([([0, 1, 2],)], [("vertex_indices", "i4", 3)])
        elements.insert(faces_at, plyfile.PlyElement.describe(faces, "face"))
    order = "=" if form == "text" else form
    plyfile.PlyData(elements, form == "text", order, comments=["element a 7"]).write(path)
    if form == "text" and has_crlf:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    theirs = plyfile.PlyData.read(path)["vertex"].data
    expected = np.column_stack([theirs[name] for name in theirs.dtype.names]).astype("f4")
    np.testing.assert_array_equal(read_scan(path, None), expected)
