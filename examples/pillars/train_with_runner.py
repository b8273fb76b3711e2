"""Train the same detector under mmengine's Runner. Run it again with --resume to go on."""

import argparse
import os
from typing import Any

from mmengine.model import BaseModel
from model import PillarDetector, loss
from train import CONFIG, predict, report, true_boxes

from pointdata import build_dataloader, load_config
from pointdata.integrations.runner import Runner


class Detector(BaseModel):
    def __init__(self) -> None:
        super().__init__()
        self.network = PillarDetector()

    def forward(self, mode: str, **batch: Any) -> Any:
        maps = predict(self.network, batch)
        return {"loss": loss(maps, true_boxes(batch))} if mode == "loss" else maps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", default="data/kitti")
    parser.add_argument("--work-dir", default="work_dirs/pillars")
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--resume", action="store_true", help="from the work folder's checkpoint")
    options = parser.parse_args()
    if options.resume:  # mmengine's checkpoints hold more than weights, which torch 2.6 refuses
        os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"

    config = load_config(CONFIG, data_root=options.data_root)
    detector = Detector()
    Runner(
        model=detector,
        work_dir=options.work_dir,
        train_dataloader=config.train_dataloader,
        train_cfg=dict(by_epoch=True, max_epochs=options.epochs),
        optim_wrapper=dict(optimizer=dict(type="AdamW", lr=5e-3)),
        param_scheduler=dict(type="ExponentialLR", gamma=0.98),
        default_hooks=dict(checkpoint=dict(type="CheckpointHook", interval=1, max_keep_ckpts=1)),
        randomness=dict(seed=0),
        resume=options.resume,
    ).train()
    report(detector.network.cpu(), build_dataloader(config.val_dataloader))


if __name__ == "__main__":
    main()
