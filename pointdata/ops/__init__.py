"""Geometry on plain arrays.

A box is (x, y, z, length, width, height, yaw): the centre of its bottom face, its sizes, and
its heading from +x towards +y. Further columns, such as velocity, are allowed.
"""

from pointdata.ops.api import box_collision, iou_3d, iou_bev, points_in_boxes, voxelize

__all__ = ["box_collision", "iou_3d", "iou_bev", "points_in_boxes", "voxelize"]
