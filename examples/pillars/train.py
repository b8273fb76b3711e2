"""Train the small pillar detector in a plain PyTorch loop."""

import argparse
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import torch
from model import PillarDetector, decode, loss

from pointdata import build_dataloader, load_config
from pointdata.ops import iou_bev

CONFIG = Path(__file__).with_name("config.py")


def predict(model: PillarDetector, batch: dict[str, Any]) -> torch.Tensor:
    return model(batch["points"], batch["batch_indices"], len(batch["gt_mask"]))


def true_boxes(batch: dict[str, Any]) -> list[torch.Tensor]:
    return [
        boxes[mask] for boxes, mask in zip(batch["gt_bboxes_3d"], batch["gt_mask"], strict=True)
    ]


@torch.no_grad()
def report(model: PillarDetector, loader: Any) -> None:
    model.eval()
    cars = found = detections = 0
    results = []
    for batch in loader:
        for (boxes, scores), truth in zip(
            decode(predict(model, batch)), true_boxes(batch), strict=True
        ):
            found += int((iou_bev(truth, boxes) > 0.5).any(dim=1).sum())
            cars, detections = cars + len(truth), detections + len(boxes)
            results.append({"boxes_3d": boxes, "scores_3d": scores, "labels_3d": 0 * scores})
    # KITTI's own protocol cannot reach 100 on a few dozen cars.
    loader.dataset.evaluate(results, protocol="lidar", iou_thresholds={"Car": 0.5})
    print(
        f"Found {found} of {cars} cars at a bird's-eye IoU over 0.5, with {detections} detections."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", default="data/kitti")
    parser.add_argument("--steps", type=int, default=800)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    torch.manual_seed(0)
    config = load_config(CONFIG, data_root=options.data_root)
    loader = build_dataloader(config.train_dataloader, seed=0, device=options.device)
    model = PillarDetector().to(options.device)
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=options.steps)
    for step, batch in enumerate(islice(chain.from_iterable(repeat(loader)), options.steps), 1):
        value = loss(predict(model, batch), true_boxes(batch))
        optimizer.zero_grad()
        value.backward()
        optimizer.step()
        schedule.step()
        if step % 100 == 0:
            print(f"step {step}: loss {value.item():.3f}", flush=True)
    report(model, build_dataloader(config.val_dataloader, device=options.device))


if __name__ == "__main__":
    main()
