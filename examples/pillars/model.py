"""A small pillar detector for cars: points to a bird's-eye grid, then a heat map of centres."""

import torch
from torch import Tensor, nn
from torch.nn import functional

CELL = 0.5  # metres
ORIGIN, SHAPE = (0.0, -32.0), (144, 128)  # of the grid, along x and y
TYPICAL_CAR = (-1.7, 3.9, 1.6, 1.5)  # z, length, width, height


def _block(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _cells(positions: Tensor) -> tuple[Tensor, Tensor]:
    """Each position's cell, and where in it the position lies, from -0.5 to 0.5."""
    scaled = (positions[:, :2] - positions.new_tensor(ORIGIN)) / CELL
    cells = scaled.long().clamp(min=0).minimum(scaled.new_tensor(SHAPE).long() - 1)
    return cells, scaled - cells - 0.5


class PillarDetector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(4, 16), nn.ReLU())
        self.fine = _block(16, 16)
        self.coarse = nn.Sequential(_block(16, 32, 2), *(_block(32, 32) for _ in range(3)))
        self.up = nn.ConvTranspose2d(32, 16, 2, 2)
        self.mix = _block(16, 32)
        self.head = nn.Conv2d(32, 9, 1)  # centre; x, y; z, sizes; sine, cosine of twice the yaw
        nn.init.constant_(self.head.bias[:1], -4)

    def forward(self, points: Tensor, batch_indices: Tensor, batch_size: int) -> Tensor:
        cells, offsets = _cells(points)
        features = self.encode(torch.cat([offsets, points[:, 2:3] + 1, points[:, 3:4]], 1))
        pillars = (batch_indices * SHAPE[0] + cells[:, 0]) * SHAPE[1] + cells[:, 1]
        grid = features.new_zeros(batch_size * SHAPE[0] * SHAPE[1], 16)
        grid = grid.scatter_reduce(0, pillars[:, None].expand_as(features), features, "amax")
        fine = self.fine(grid.view(batch_size, *SHAPE, 16).permute(0, 3, 1, 2))
        return self.head(self.mix(fine + self.up(self.coarse(fine)))).permute(0, 2, 3, 1)


def loss(maps: Tensor, boxes: list[Tensor]) -> Tensor:
    """A focal loss on the centres, and an L1 loss on the boxes in the cells around them."""
    axes = (torch.arange(side, device=maps.device) for side in SHAPE)
    grid = torch.stack(torch.meshgrid(*axes, indexing="ij"), -1)
    heat, errors = torch.zeros_like(maps[..., 0]), maps.new_zeros(())
    for sample, own in enumerate(boxes):
        for box, cell, offset in zip(own, *_cells(own), strict=True):
            distances = (grid - cell).square().sum(-1)
            heat[sample] = heat[sample].maximum((-distances / 3).exp())
            near = distances <= 2
            shape = torch.cat(
                [box[2:6] - box.new_tensor(TYPICAL_CAR), (2 * box[6:]).sin(), (2 * box[6:]).cos()]
            )
            target = torch.cat([cell + offset - grid[near], shape.expand(int(near.sum()), -1)], 1)
            errors = errors + (maps[sample][near][:, 1:] - target).abs().sum(1).mean()
    logits, scores = maps[..., 0], maps[..., 0].sigmoid()
    found = (1 - scores) ** 2 * functional.logsigmoid(logits)
    false = (1 - heat) ** 4 * scores**2 * functional.logsigmoid(-logits)
    return (errors - found.where(heat == 1, false).sum()) / max(sum(map(len, boxes)), 1)


def decode(maps: Tensor, threshold: float = 0.3) -> list[tuple[Tensor, Tensor]]:
    """Each sample's boxes and scores. It does not tell a car's front from its back."""
    scores = maps[..., 0].sigmoid()
    peaks = (scores == functional.max_pool2d(scores, 5, 1, 2)) & (scores > threshold)
    results = []
    for own, own_scores, is_peak in zip(maps, scores, peaks, strict=True):
        values = own[is_peak]
        centres = (is_peak.nonzero() + 0.5 + values[:, 1:3]) * CELL + values.new_tensor(ORIGIN)
        yaws = torch.atan2(values[:, 7:8], values[:, 8:9]) / 2
        boxes = torch.cat([centres, values[:, 3:7] + values.new_tensor(TYPICAL_CAR), yaws], 1)
        results.append((boxes, own_scores[is_peak]))
    return results
