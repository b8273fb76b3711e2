"""Two Ray nodes on this machine, over loopback."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock


@contextmanager
def loopback_cluster():
    with tempfile.TemporaryDirectory() as home:
        # Without this file Ray asks cloud metadata servers, even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        settings = dict(
            HOME=home,
            RAY_USAGE_STATS_ENABLED="0",
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # on any system, this chooses loopback
        )
        with mock.patch.dict(os.environ, settings):
            from ray.cluster_utils import Cluster

            cluster = Cluster()
            node = dict(num_cpus=1, num_gpus=0, object_store_memory=200 << 20)
            try:
                cluster.add_node(**node, node_ip_address="127.0.0.1", include_dashboard=False)
                cluster.add_node(**node, node_ip_address="127.0.0.1")
                yield cluster.address
            finally:
                cluster.shutdown()
