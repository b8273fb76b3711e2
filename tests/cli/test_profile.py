from pointdata.cli.main import main


def test_profile_reports_steps_and_workers(scene, capsys):
    options = ["--data-root", str(scene), "--seconds", "0.05", "--workers", "0", "2"]
    assert main(["profile", "configs/kitti/second_3class.py", *options]) == 0
    printed = capsys.readouterr().out
    for part in ("4. ObjectNoise", "Reading scans", "samples/s", "wait", "thread"):
        assert part in printed
