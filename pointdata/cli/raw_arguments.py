"""The options that say how to read a raw dataset."""

import argparse
from functools import partial


def add_raw_arguments(parser: argparse.ArgumentParser) -> None:
    """An option that is not given is left out of the result."""
    add = partial(parser.add_argument_group("raw data").add_argument, default=argparse.SUPPRESS)
    add("--points-dir", help="the folder of scans, if it has an unusual name")
    add("--labels-dir", help="the folder of labels, likewise")
    add("--point-width", type=int, help="columns of .bin scans (default: from their content)")
    add("--columns", nargs="+", metavar="NAME", help="the fields to keep, starting with x y z")
    add("--units", help="custom: of scans and labels: m (the default), cm, mm or ft")
    add("--val-fraction", type=float, help="with no ImageSets: the share of frames for validation")
    add("--with-plane", action="store_true", help="kitti: make a missing road plane an error")
    add("--image-size", type=int, nargs=2, metavar=("W", "H"), help="kitti: stands in for images")
    add(
        "--crop",
        action=argparse.BooleanOptionalAction,
        help="kitti: crop scans to the camera's view",
    )

    add = partial(
        parser.add_argument_group("labels, where they differ from their format").add_argument,
        default=argparse.SUPPRESS,
    )
    add("--box-origin", help="the height that a position names: bottom, center or top")
    add("--size-order", help="of length, width and height in the file, such as wlh")
    add(
        "--label-axes", help="the position columns that are x, y and z, such as --label-axes=-y,x,z"
    )
    add("--label-units", help="m, cm, mm or ft")
    add("--negate-yaw", action="store_true", help="the yaw turns the other way")
    add("--yaw-degrees", action="store_true", help="the yaw is in degrees")
    add("--yaw-offset", type=float, metavar="DEGREES", help="added to the yaw")
    add("--trust-labels", action="store_true", help="do not look for a convention that fits better")
