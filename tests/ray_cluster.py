"""Two Ray nodes on this machine, over loopback."""

from contextlib import contextmanager

from pointdata.converters.ray_cluster import private_settings


@contextmanager
def loopback_cluster():
    with private_settings():
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        node = dict(num_cpus=1, num_gpus=0, object_store_memory=200 << 20)
        try:
            cluster.add_node(**node, node_ip_address="127.0.0.1", include_dashboard=False)
            cluster.add_node(**node, node_ip_address="127.0.0.1")
            yield cluster.address
        finally:
            cluster.shutdown()
