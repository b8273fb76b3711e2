"""Digests that tell whether work would come out the same again."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from pointdata.errors import DataError
from pointdata.formats.files import FilePath, fingerprint


def state_of(settings: Any, paths: Iterable[FilePath] = ()) -> str:
    """Changes with the settings, and whenever one of the files does."""
    digest = hashlib.sha256(repr(settings).encode())
    for path in paths:
        try:
            digest.update(b"%d %d %d," % fingerprint(path))
        except DataError:
            digest.update(b",")
    return digest.hexdigest()[:32]


def run_key(settings: Any, inputs: Iterable[FilePath] = ()) -> str:
    """Work with the same key writes the same bytes. Our own code is among the inputs."""
    return state_of((settings, _our_code()), inputs)


@cache
def _our_code() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
