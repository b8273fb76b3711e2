import os
import shutil
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def other_disk(tmp_path):
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs /dev/shm as a second file system")
    yield (folder := Path(tempfile.mkdtemp(dir="/dev/shm")))
    shutil.rmtree(folder, ignore_errors=True)
