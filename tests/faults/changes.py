"""What happens to a dataset between runs, and to a run."""

import numpy as np


def change_a_label(root):
    label = root / "training/label_2/000000.txt"
    label.write_text("".join(label.read_text().splitlines(True)[1:]))


def change_a_scan(root):
    scan = root / "training/velodyne/000001.bin"
    np.fromfile(scan, np.float32).reshape(-1, 4)[::-1].tofile(scan)


def stop_at(count, error):
    """A `progress` that raises. With no count, at once."""

    def progress(done, _):
        if count is None or done >= count:
            raise error

    return progress
