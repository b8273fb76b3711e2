"""Diagnosis of datasets, before and after conversion."""

from pointdata.checks.dataset import check_dataset
from pointdata.checks.findings import Finding, Findings

__all__ = ["Finding", "Findings", "check_dataset"]
