"""Draw samples before and after a config's pipeline, as PNGs and as pages in 3D."""

import argparse
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from pointdata.cli.config_options import add_config_arguments, loader_config
from pointdata.errors import ConfigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    add = parser.add_argument
    add("--out-dir", type=Path, default=Path("work_dirs/browse"), help="default: %(default)s")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--count", type=int, default=4, help="frames, evenly spaced (default: 4)")
    which.add_argument("--frames", nargs="+", metavar="NAME", help="these frames")
    add("--seed", type=int, default=0, help="of the augmentation")


def run(options: argparse.Namespace) -> None:
    from pointdata.arguments import whole_number
    from pointdata.converters.raw_tree import spread
    from pointdata.viz import page, pictures, snapshots

    datasets = snapshots.detection_datasets(loader_config(options)["dataset"])
    places = {
        name: (d, index) for d in datasets for index, name in enumerate(d.frames.names.tolist())
    }
    names = options.frames or spread(list(places), whole_number("--count", options.count, 1))
    if missing := [name for name in names if name not in places]:
        raise ConfigError(
            f"There is no frame {missing[0]!r} in {options.split}, only such as {list(places)[:3]}."
        )
    options.out_dir.mkdir(parents=True, exist_ok=True)
    has_plotly = find_spec("plotly") is not None
    for name in names:
        shots = snapshots.before_and_after(*places[name], options.seed)
        outputs = {"bev.png": pictures.save_birds_eye}
        if all(shot.image is not None for shot in shots):
            outputs["camera.png"] = pictures.save_camera_view
        if has_plotly:
            outputs["3d.html"] = page.save_page
        for suffix, save in outputs.items():
            path = options.out_dir / f"{quote(name, safe='')}_{suffix}"
            save(shots, path)
            print(path)
    if not has_plotly:
        print('The 3D view needs plotly. In the clone of pointdata: pip install ".[viz]"')
