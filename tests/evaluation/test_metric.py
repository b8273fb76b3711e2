import json
import os

import numpy as np
import pytest
import torch

from pointdata.cli.main import main
from pointdata.converters.kitti import convert_kitti
from pointdata.formats import conventions
from pointdata.formats.kitti_labels import read_labels
from pointdata.registry import METRICS
from tests.trees import REPOSITORY, kitti, run_python, unpickle

CLASSES = ["Pedestrian", "Cyclist", "Car"]
RANK = """
import json, sys, torch
from mmengine.evaluator import Evaluator
from mmengine.structures import InstanceData
from pointdata import build_dataloader
from tests.trees import kitti
torch.distributed.init_process_group("gloo")
steps = [dict(type="Pack3DDetInputs", keys=[])]
loader = build_dataloader(kitti(sys.argv[1], steps, "trainval", test_mode=True, classes=["Car"]))
evaluator = Evaluator(dict(type="pointdata.KittiMetric", ann_file=str(loader.dataset.ann_file)))
evaluator.dataset_meta = loader.dataset.metainfo
for batch in loader:
    for data in batch["data_samples"]:
        boxes, labels = (data.eval_ann_info[key] for key in ("gt_bboxes_3d", "gt_labels_3d"))
        found = InstanceData(bboxes_3d=boxes, labels_3d=labels, scores_3d=torch.rand(5))
        data.pred_instances_3d = found
    evaluator.process(batch["data_samples"], batch)
figures = evaluator.evaluate(len(loader.dataset))
json.dump(figures, open(sys.argv[2] + str(loader.sampler.rank), "w"))
torch.distributed.barrier()
torch.distributed.destroy_process_group()
"""


def labels_as_results(dataset, convention="1.x"):
    results = []
    for truth in map(dataset.get_ann_info, range(len(dataset))):
        boxes = torch.from_numpy(conventions.from_ours(truth["gt_bboxes_3d"].array, convention))
        results.append(
            dict(boxes_3d=boxes, labels_3d=truth["gt_labels_3d"], scores_3d=torch.rand(len(boxes)))
        )
    return results


@pytest.mark.parametrize("convention", ["1.x", "0.x"])
def test_labels_fed_back_score_100(scene, tmp_path, convention):
    dataset = kitti(scene, split="trainval", classes=CLASSES, box_convention=convention)
    results = labels_as_results(dataset, convention)
    before = results[0]["boxes_3d"].clone()
    figures = dataset.evaluate(
        results, submission_prefix=tmp_path / "out", pklfile_prefix=tmp_path / "r.pkl"
    )
    for kind in ("2D", "BEV", "3D", "AOS"):
        assert figures[f"KITTI/Car_{kind}_AP40_hard_strict"] == pytest.approx(100, abs=0.01)
    assert torch.equal(results[0]["boxes_3d"], before)
    assert unpickle(tmp_path / "r.pkl")[10]["sample_idx"][0] == 10
    assert set(dataset.evaluate(results, protocol="lidar").values()) == {100}
    folders = [
        f"--labels={scene}/training/label_2",
        f"--results={tmp_path}/out",
        f"--json={tmp_path}/s",
    ]
    assert main(["evaluate", *folders]) == 0
    assert json.loads((tmp_path / "s").read_text())["Car_3D_AP40_hard_strict"] == 100


def test_the_real_car_gives_the_known_line(real_kitti, tmp_path):
    dataset = kitti(real_kitti, classes=["Car"], indices=[2])
    with pytest.warns(UserWarning, match="Only 1 of the 14"):
        dataset.format_results(labels_as_results(dataset), submission_prefix=tmp_path)
    expected = [
        -1,
        -1,
        -1.6707,
        657.5196,
        189.8150,
        700.2805,
        223.7191,
        1.41,
        1.58,
        4.36,
        3.18,
        2.27,
        34.38,
        -1.58,
    ]
    np.testing.assert_allclose(read_labels(tmp_path / "000002.txt")[1][0, :14], expected, atol=1e-3)


def test_a_box_that_reaches_behind_the_camera_is_cut_there(base):
    convert_kitti(base)
    result = dict(boxes_3d=[[1.5, 2, -1.7, 4, 1.6, 1.5, 0]], scores_3d=[1], labels_3d=[0])
    (record,), _ = kitti(base).format_results([result])
    np.testing.assert_allclose(
        record["bbox"], [[0, 180 + 700 * 0.2 / 3.5, 600 - 700 * 1.2 / 3.5, 360]]
    )


def test_the_metric_is_right_across_ranks(scene, tmp_path):
    (tmp_path / "rank.py").write_text(RANK)
    launch = [
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(REPOSITORY)}
    done = run_python(
        *launch, tmp_path / "rank.py", scene, tmp_path / "figures", cwd=tmp_path, env=environment
    )
    for rank in (0, 1):
        figures = json.loads((tmp_path / f"figures{rank}").read_text())
        assert figures["Kitti metric/pred_instances_3d/KITTI/Car_3D_AP40_hard_strict"] == 100
    assert "frames have results" not in done.stderr
    assert "KittiMetric" in METRICS
