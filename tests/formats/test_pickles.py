import os
import pickle

import numpy as np
import pytest

from pointdata.errors import DataError
from pointdata.formats.pickles import format_pickle, parse_pickle
from tests.oracles import assert_same

VALUE = {"a": [np.arange(6.0).reshape(2, 3), np.int32(4), np.array(["Car"])], "b": (b"x", None)}


def parse(data):
    return parse_pickle(np.frombuffer(data, np.uint8), "infos.pkl")


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_other_peoples_pickles_are_read(protocol):
    assert_same(parse(pickle.dumps(VALUE, protocol)), VALUE)


def test_ours_name_no_private_numpy_module():
    data = format_pickle(VALUE)
    assert b"core" not in data
    assert_same(pickle.loads(data), VALUE)


def test_a_pickle_that_calls_anything_is_refused(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(DataError, match=r"infos\.pkl.*mkdir"):
        parse(pickle.dumps(MakesFolder()))
    assert not (tmp_path / "made").exists()
