import pytest

from pointdata.cli.main import main
from pointdata.formats.manifest_csv import format_listing, read_listing
from tests.trees import CAR_LABEL, kitti, snapshot, write_base_tree


@pytest.mark.parametrize(
    "name", ["../../../up", "a/b", "<script>x</script>", "=1+1", "[/bold]", "$x^$"]
)
def test_a_class_name_stays_text(tmp_path, name, capsys):
    raw = write_base_tree(tmp_path / "raw", label=CAR_LABEL.replace("Car", name))
    out = tmp_path / "a/b/out"
    assert main(["create-data", "kitti", f"--root-path={raw}", f"--out-dir={out}"]) == 0
    assert name in capsys.readouterr().out
    assert len(list((out / "kitti_gt_database").iterdir())) == 1
    assert len(snapshot(tmp_path / "a")) == len(snapshot(out))
    assert kitti(out, classes=[name]).get_ann_info(0)["gt_names"].tolist() == [name]

    config = str(out / "kitti_config.py")
    assert main(["stats", config, f"--out-dir={tmp_path}/stats"]) == 0
    assert main(["browse", config, f"--out-dir={tmp_path}/pages"]) == 0
    assert "<script>x" not in next(tmp_path.glob("pages/*.html")).read_text()

    (tmp_path / "a.csv").write_text(text := format_listing({"path": ["a"], "label": [name]}))
    assert ",=" not in text
    assert read_listing(tmp_path / "a.csv").columns["label"] == [name]
