"""Joining a Ray cluster, or starting one that stays on this machine."""

import os
import site
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

from pointdata.errors import ConfigError
from pointdata.extras import require


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """Gives `ray`: as the caller has connected it, at `address`, as it runs here, or started."""
    ray = require("ray", "ray")
    with ExitStack() as stack:
        if not ray.is_initialized():
            try:
                ray.init(address or "auto", logging_level="error")
            except ConnectionError as error:
                if address or os.environ.get("RAY_ADDRESS"):
                    raise ConfigError(f"No Ray cluster answers at that address. {error}") from None
                stack.enter_context(private_settings())
                ray.init("local", logging_level="error", include_dashboard=False, num_gpus=0)
            stack.callback(ray.shutdown)
        yield ray


@contextmanager
def private_settings() -> Iterator[None]:
    """A Ray that is started under these listens on loopback, and contacts no other host."""
    constants = require("ray._private.ray_constants", "ray")
    settings = dict(
        HOME=_private_home().name,
        PYTHONUSERBASE=site.getuserbase(),  # these two would move with the home
        XDG_CACHE_HOME=os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"),
        RAY_USAGE_STATS_ENABLED="0",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # on any system, this chooses loopback
    )
    with (
        mock.patch.dict(os.environ, settings),
        mock.patch.object(constants, "ENABLE_RAY_CLUSTER", False),  # read from that on import
    ):
        yield


@cache
def _private_home() -> tempfile.TemporaryDirectory:
    """One for the process, since Ray remembers the access token that it saves there."""
    home = tempfile.TemporaryDirectory()
    # Without this file Ray asks cloud metadata servers, even with usage statistics off.
    Path(home.name, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return home
