import numpy as np
import pytest
import torch

from pointdata.ops import box_collision, iou_3d, iou_bev, points_in_boxes
from tests.oracles import assert_like_shapely, hard_boxes, random_boxes

PAIR_OPS = [box_collision, iou_bev, iou_3d]
BOX_SETS = [hard_boxes(yaw, offset) for yaw in (0, 0.4, np.pi / 2) for offset in (0, 1000)]
BOX_SETS.append(random_boxes(np.random.default_rng(0), 40, 5, np.float64))


def check_against_cpu(op, a, b):
    result, expected = op(a, b), op(a.detach().cpu().numpy(), b.detach().cpu().numpy())
    assert result.device == a.device
    torch.testing.assert_close(result.cpu(), torch.from_numpy(expected), rtol=0, atol=1e-6)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("op", PAIR_OPS)
def test_pairs_agree_with_the_cpu(device, op, dtype):
    for boxes in BOX_SETS:
        on_device = torch.tensor(boxes, dtype=dtype, device=device)
        check_against_cpu(op, on_device, on_device[:-3])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_pairs_agree_with_shapely(device, dtype):
    pytest.importorskip("shapely")
    for boxes in (boxes.astype(dtype) for boxes in BOX_SETS):
        on_device = torch.tensor(boxes, device=device)
        assert_like_shapely(boxes, *(op(on_device, on_device).cpu().numpy() for op in PAIR_OPS))


@pytest.mark.parametrize("op", [*PAIR_OPS, points_in_boxes])
def test_odd_inputs(device, op):
    rng = np.random.default_rng(1)
    wide = torch.tensor(
        np.hstack([random_boxes(rng, 90, 3), np.ones((90, 2), "f4")]), device=device
    )
    wide[3, 0], wide[4, 3], wide[5, 6] = torch.nan, -1, torch.inf
    assert op(wide, wide).any()
    for a, b in [
        (wide[::2], wide[:9, :7]),
        (wide.T.contiguous().T, wide[:1].double()),
        (wide[:1].clone().requires_grad_(), wide),
        (wide[:0], wide),
        (wide, wide[:0]),
    ]:
        check_against_cpu(op, a, b)


@pytest.mark.parametrize("op", [*PAIR_OPS, points_in_boxes])
def test_many_boxes(device, gpu, op):
    boxes = torch.tensor(random_boxes(np.random.default_rng(2), 3000, 50), device=gpu)
    check_against_cpu(op, boxes, boxes.flip(0))


def test_kernels_run_in_the_current_stream(device, gpu):
    boxes = torch.tensor(BOX_SETS[-1], device=gpu)
    expected, late = iou_bev(boxes, boxes), torch.zeros_like(boxes)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)  # a kernel in another stream would see zeros
        result = iou_bev(late.copy_(boxes), late)
    torch.cuda.synchronize()
    assert torch.equal(result, expected)


def test_mixed_devices_are_refused(gpu):
    with pytest.raises(ValueError, match="one device"):
        iou_bev(torch.ones(1, 7, device=gpu), torch.ones(1, 7))
