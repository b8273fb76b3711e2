import pytest
import torch

from pointdata import build_dataloader, load_config, unwrap
from pointdata.errors import ConfigError
from tests.trees import REPOSITORY

CONFIGS = sorted(path.name for path in (REPOSITORY / "configs/kitti").glob("*.py"))


@pytest.mark.parametrize("name", CONFIGS)
def test_shipped_configs_give_batches_from_any_folder(scene, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = load_config(f"configs/kitti/{name}", data_root=scene)
    loader = build_dataloader(config.train_dataloader, seed=0)
    batch = unwrap(next(iter(loader)))
    assert len(batch["points"]) == 6
    assert set(torch.cat(batch["gt_labels_3d"]).tolist()) == set(range(len(loader.dataset.classes)))
    metas = [batch["img_metas"].data[0][0] for batch in build_dataloader(config.val_dataloader)]
    assert [meta["sample_idx"] for meta in metas] == [8, 9, 10]


def test_data_root_moves_only_what_hangs_on_it(tmp_path):
    (tmp_path / "c.py").write_text(
        "data_root = 'data/kitti/'\n"
        "x = dict(a=['./data/kitti/a.pkl', 'data/kitti2/a.pkl'], ann_file='b.pkl')"
    )
    config = load_config(tmp_path / "c.py", data_root="/new")
    assert config.data_root == "/new"
    assert config.x == dict(a=["/new/a.pkl", "data/kitti2/a.pkl"], ann_file="b.pkl")


def test_a_missing_config_is_named():
    with pytest.raises(ConfigError, match=r"no config file configs/none\.py"):
        load_config("configs/none.py")


def test_a_second_datasets_root_stays(tmp_path):
    (tmp_path / "c.py").write_text(
        "data_root = 'a'\nx = [dict(data_root='a'), dict(data_root='b')]"
    )
    assert load_config(tmp_path / "c.py", "new").x == [dict(data_root="new"), dict(data_root="b")]
