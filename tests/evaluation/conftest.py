import tarfile

import pytest


@pytest.fixture(scope="session")
def kitti_text(shared, tmp_path_factory):
    """All of KITTI's labels, and Point-GNN's detections on the val split."""
    folder = tmp_path_factory.mktemp("text")
    for name in ("kitti_text.tar.gz", "detections/pointgnn_car.tar.gz"):
        with tarfile.open(shared / name) as archive:
            for member in archive:
                if member.isfile() and "planes" not in member.name:
                    (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder
