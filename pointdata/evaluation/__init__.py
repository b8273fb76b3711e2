"""Scores of detections. Nothing here but `metric` imports torch."""

from pointdata.evaluation.annotations import Annotations
from pointdata.evaluation.scores import Scores, evaluate

__all__ = ["Annotations", "Scores", "evaluate"]
