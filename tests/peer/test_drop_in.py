"""mmdet3d's own configs, transforms and trainer."""

import json
import math
import os
import re
from pathlib import Path

import pytest

from pointdata import build_dataloader, load_config
from tests.trees import REPOSITORY, run_python

POINTPILLARS = "configs/pointpillars/pointpillars_hv_secfpn_8xb6-160e_kitti-3d-3class.py"
BORROW = """
from mmdet3d.registry import DATASETS
from mmengine import Config, init_default_scope
from pointdata import build_dataset
init_default_scope("mmdet3d")
settings = Config.fromfile({config!r}).train_dataloader.dataset.dataset
print("theirs", len(DATASETS.build(settings)[3]["data_samples"].gt_instances_3d) > 5)
settings.pipeline.insert(3, dict(type="BackgroundPointsFilter", bbox_enlarge_range=0.5))
print("borrowed", len(build_dataset(settings)[3]["inputs"]["points"]) > 5)
"""


@pytest.fixture(scope="module")
def in_peer(peer_python, real_kitti, tmp_path_factory):
    """Runs the peer's Python where data/kitti is what our converter wrote."""
    folder = tmp_path_factory.mktemp("work")
    (folder / "data").mkdir()
    (folder / "data/kitti").symlink_to(real_kitti)
    options = dict(
        python=peer_python, cwd=folder, env={**os.environ, "PYTHONPATH": str(REPOSITORY)}
    )
    return lambda *arguments, **more: run_python(*arguments, **options | more).stdout


@pytest.fixture(scope="module")
def mim(in_peer):
    code = "import importlib.util; print(importlib.util.find_spec('mmdet3d').origin)"
    return Path(in_peer("-c", code).strip()).parent / ".mim"


def test_the_stock_configs_give_batches_without_mmdet3d(mim, real_kitti):
    paths = [p for p in mim.glob("configs/*/*kitti-3d*.py") if "imvoxelnet" not in p.name]
    assert len(paths) == 20
    for path in paths:
        config = load_config(path, data_root=real_kitti)
        train, val = (
            next(iter(build_dataloader(config[f"{s}_dataloader"]))) for s in ("train", "val")
        )
        assert len(train["inputs"]["points"]) == config.train_dataloader.batch_size
        assert val["data_samples"][0].sample_idx == 14


def test_every_step_agrees_under_the_same_draws(in_peer, peer_kitti):
    printed = in_peer(REPOSITORY / "benchmarks/parity.py", "--frames=2", cwd=peer_kitti.parents[1])
    agreed = json.loads(printed.splitlines()[-1])
    assert (agreed["configs"], agreed["Pack3DDetInputs"]) == (20, 80)


def test_their_dataset_reads_our_files_and_we_borrow_their_transforms(in_peer, mim):
    printed = in_peer("-c", BORROW.format(config=str(mim / POINTPILLARS)))
    assert "theirs True" in printed
    assert "borrowed True" in printed


def test_their_trainer_runs_on_our_loader(in_peer, mim, tmp_path):
    (tmp_path / "c.py").write_text(f"""
_base_ = {str(mim / POINTPILLARS)!r}
runner_type = "pointdata.Runner"

# The rest only makes it short, and shows the hook.
train_dataloader = dict(batch_size=1, dataset=dict(times=1, dataset=dict(indices=1)))
train_cfg = dict(max_epochs=3, val_interval=3)
val_dataloader = dict(dataset=dict(indices=2))
default_hooks = dict(logger=dict(interval=1), checkpoint=None)
custom_hooks = [dict(type="DisableObjectSampleHook", disable_after_epoch=2), dict(type="Count")]
custom_imports = dict(imports=["count"])
""")
    (tmp_path / "count.py").write_text("""
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

@HOOKS.register_module()
class Count(Hook):
    def before_train_iter(self, runner, batch_idx, data_batch):
        boxes = data_batch["data_samples"][0].gt_instances_3d.bboxes_3d
        print("boxes", type(runner.train_dataloader).__module__, type(boxes).__module__, len(boxes))
""")
    environment = {**os.environ, "PYTHONPATH": f"{REPOSITORY}{os.pathsep}{tmp_path}"}
    printed = in_peer(mim / "tools/train.py", tmp_path / "c.py", env=environment)
    losses = list(map(float, re.findall(r" loss: (\S+)", printed)))
    assert len(losses) == 3
    assert all(map(math.isfinite, losses))
    counts = list(map(int, re.findall(r"boxes pointdata\S+ mmdet3d\S+ (\d+)", printed)))
    assert min(counts[:2]) > 5
    assert counts[2] == 1
    assert "Kitti metric/pred_instances_3d/KITTI/Car_3D_AP40_moderate_strict: 0.0" in printed
