"""What users' transforms call on boxes and points gives mmdet3d's results."""

import numpy as np

from tests.trees import run_python, unpickle

CALLS = """
import importlib, pickle, sys, numpy as np, torch
own = importlib.import_module(sys.argv[1] + ".structures")
rng = np.random.default_rng(0)
rows = torch.tensor(rng.uniform([-9, -9, -2, 0.1, 0.1, 0.1, -7], [9, 9, 0, 5, 3, 2, 7], (40, 7)))
cloud = torch.tensor(rng.uniform([-9, -9, -2, 0], [9, 9, 1, 1], (300, 4)))
boxes, points = own.LiDARInstance3DBoxes(rows.float()), own.LiDARPoints(cloud.float(), 4)
limited = boxes.clone()
limited.limit_yaw(0.5, np.pi)
results = {
    **{name: getattr(boxes, name) for name in ("nearest_bev", "bev", "corners", "volume")},
    "enlarged_box": boxes.enlarged_box(0.2).tensor,
    "limit_yaw": limited.tensor,
    "new_box": boxes.new_box(rows[:3].numpy()).tensor,
    "nonempty": boxes.nonempty(0.5),
    "boxes in_range_bev": boxes.in_range_bev([-5, -4, 3, 6]),
    "points in_range_bev": points.in_range_bev([-5, -4, 3, 6]),
    "points in_range_3d": points.in_range_3d([-5, -4, -1, 3, 6, 0]),
    "new_point": points.new_point(cloud[:3].numpy()).tensor,
}
pickle.dump({name: value.tolist() for name, value in results.items()}, open(sys.argv[2], "wb"))
"""


def test_members_agree(peer_python, tmp_path):
    run_python("-c", CALLS, "mmdet3d", tmp_path / "theirs", python=peer_python)
    run_python("-c", CALLS, "pointdata", tmp_path / "ours")
    ours = unpickle(tmp_path / "ours")
    for name, theirs in unpickle(tmp_path / "theirs").items():
        np.testing.assert_allclose(ours[name], theirs, atol=1e-5, err_msg=name)
