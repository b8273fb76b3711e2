"""Scores of detections. Only the metrics for trainers import torch."""

from pointdata.evaluation.annotations import Annotations
from pointdata.evaluation.scores import Scores, evaluate

__all__ = ["Annotations", "Scores", "evaluate"]
