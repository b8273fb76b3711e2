"""The JSON with the mean and the deviation of each column of the training points."""

import json

import numpy as np

from pointdata.errors import DataError
from pointdata.formats.files import FilePath
from pointdata.formats.text import read_text

FORMAT_VERSION = 1


def format_statistics(count: int, mean: np.ndarray, std: np.ndarray) -> str:
    content = {"split": "train", "points": count, "mean": mean.tolist(), "std": std.tolist()}
    return json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1)


def read_statistics(path: FilePath) -> tuple[list[float], list[float]]:
    text = read_text(path)
    try:
        content = json.loads(text)
        if content["format_version"] == FORMAT_VERSION:
            return list(map(float, content["mean"])), list(map(float, content["std"]))
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise DataError.at(
            path, f"this is not what `pointdata stats` writes ({error!r})."
        ) from None
    raise DataError.at(path, "its format needs a newer pointdata. Upgrade.")
