import pytest
import torch

pytest.importorskip("mmengine")

from pointdata import build_dataloader, unwrap
from pointdata.errors import ConfigError
from tests.loader.helpers import Jiggle, digests, loader_config


def sampling_on(device, root, *steps):
    config = loader_config(root, *steps, num_workers=2)
    config["dataset"].dataset.pipeline[2].db_sampler.device = device
    return config


def test_cuda_pastes_what_the_cpu_does_with_one_launch_a_sample(device, scene, monkeypatch):
    from pointdata.ops import cuda

    launches, launch = [], cuda._launch
    monkeypatch.setattr(cuda, "_launch", lambda *given: launches.append(1) or launch(*given))
    on_cuda, on_cpu = (digests(build_dataloader(sampling_on(d, scene))) for d in ("cuda", "cpu"))
    assert on_cuda == on_cpu
    assert len(launches) == len(on_cuda) == 16


def test_forked_workers_are_refused(device, scene):
    with pytest.raises(ConfigError, match="worker_type='thread'"):
        build_dataloader(sampling_on("cuda", scene, Jiggle()), multiprocessing_context="fork")


@pytest.mark.parametrize("kind", ["thread", "process"])
def test_batches_arrive_on_the_gpu(gpu, scene, kind):
    config = loader_config(scene, num_workers=2, worker_type=kind)
    arrived = list(build_dataloader(config, device=gpu))
    for batch, expected in zip(arrived, build_dataloader(config), strict=True):
        for key in ("points", "gt_bboxes_3d", "gt_labels_3d"):
            torch.testing.assert_close(
                unwrap(batch)[key], unwrap(expected, gpu)[key], rtol=0, atol=0
            )


def test_a_slow_step_sees_each_batch_whole(gpu, scene):
    """Batches are dropped while the GPU has yet to read them, and their copies are delayed."""
    config = loader_config(scene, num_workers=2, batch_size=1)
    loader, sums = build_dataloader(config, device=gpu), []
    for number, batch in enumerate(loader):
        with torch.cuda.stream(loader._uploader._stream if number % 2 else None):
            torch.cuda._sleep(50_000_000)
        sums.append(batch["points"].data[0][0].double().sum())
    expected = [batch["points"].data[0][0].double().sum() for batch in build_dataloader(config)]
    torch.testing.assert_close(torch.stack(sums).cpu(), torch.stack(expected))


def test_spawned_workers_can_use_cuda(device, gpu, scene):
    spawned = build_dataloader(sampling_on(gpu, scene), multiprocessing_context="spawn")
    assert digests(spawned) == digests(build_dataloader(sampling_on("cpu", scene)))
