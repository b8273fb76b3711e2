"""Adapters for mmengine and mmdet3d. Nothing in the package imports them."""
