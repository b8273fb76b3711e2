import numpy as np

from pointdata.ops import voxelize
from tests.oracles import assert_same
from tests.trees import run_python, unpickle

SETTINGS = [
    ([0.16, 0.16, 4], [0, -39.68, -3, 69.12, 39.68, 1], 32, 16000),
    ([0.05, 0.05, 0.1], [0, -40, -3, 70.4, 40, 1], 5, 16000),
    ([0.05, 0.05, 0.1], [0, -40, -3, 70.4, 40, 1], -1, -1),
]
MMCV = f"""
import pickle, sys, numpy, torch
from mmcv.ops import Voxelization
points = torch.from_numpy(numpy.fromfile(sys.argv[1], "f4").reshape(-1, 4))
results = [Voxelization(*settings)(points) for settings in {SETTINGS}]
arrays = [tuple(t.numpy() for t in r) if isinstance(r, tuple) else r.numpy() for r in results]
pickle.dump(arrays, open(sys.argv[2], "wb"))
"""


def test_voxels_are_mmcvs(shared, peer_python, tmp_path):
    scan = shared / "kitti/training/velodyne/000008.bin"
    run_python("-c", MMCV, scan, tmp_path / "voxels", python=peer_python)
    points = np.fromfile(scan, np.float32).reshape(-1, 4)
    ours = [voxelize(points, *settings) for settings in SETTINGS]
    assert_same(ours, unpickle(tmp_path / "voxels"), tolerance=0)
