"""Time and peak memory of turning tables of nuScenes' full size into infos.

Each scan has one point, and all scenes are in val, so that no database is cut.
"""

import json
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from scale import run_measured

from pointdata.formats.nuscenes_tables import CAMERAS, LIDAR

SCENES, KEY_FRAMES, BOXES = 850, 40, 35
# Records for each key frame, as the sensors' rates give them.
RATES = {LIDAR: 10, **dict.fromkeys(CAMERAS, 6), **{f"RADAR_{i}": 6 for i in range(5)}}
STILL = dict(rotation=[1.0, 0.0, 0.0, 0.0], translation=[0.0, 0.0, 0.0])


def token(*parts: object) -> str:
    return "-".join(map(str, parts)).rjust(32, "0")


def neighbours(*stem: object, place: int, count: int) -> dict[str, str]:
    return dict(
        token=token(*stem, place),
        prev=token(*stem, place - 1) if place else "",
        next=token(*stem, place + 1) if place + 1 < count else "",
    )


def records(root: Path):
    yield "category", dict(token="car", name="vehicle.car")
    yield "attribute", dict(token="moving", name="vehicle.moving")
    for channel in RATES:
        lens = [[1260.0, 0, 800], [0, 1260, 450], [0, 0, 1]] if channel in CAMERAS else []
        turn = [0.5, -0.5, 0.5, -0.5] if lens else STILL["rotation"]
        mount = dict(STILL, rotation=turn, camera_intrinsic=lens)
        yield "sensor", dict(token=channel, channel=channel)
        yield "calibrated_sensor", dict(mount, token=channel, sensor_token=channel)
    for scene in range(SCENES):
        yield "scene", dict(token=token(scene), name=f"scene-{scene}")
        for box in range(BOXES):
            yield "instance", dict(token=token(scene, box), category_token="car")
        for frame in range(KEY_FRAMES):
            sample, stamp = token(scene, frame), 1_500_000_000_000_000 + 500_000 * frame
            yield "sample", dict(token=sample, timestamp=stamp, scene_token=token(scene))
            for box in range(BOXES):
                ahead = 20.0 if box < 7 else -20.0  # each shows in a few cameras, or in none
                row = dict(STILL, translation=[ahead, box / 3, 0], size=[1.9, 4.5, 1.6])
                row |= neighbours(scene, box, place=frame, count=KEY_FRAMES)
                row |= dict(sample_token=sample, instance_token=token(scene, box))
                yield "sample_annotation", dict(row, num_lidar_pts=9, num_radar_pts=0)
            for number, (channel, rate) in enumerate(RATES.items()):
                for step in range(rate):
                    is_key, place = step == rate - 1, frame * rate + step
                    row = neighbours(scene, number, place=place, count=KEY_FRAMES * rate)
                    name = f"{'samples' if is_key else 'sweeps'}/{channel}/{row['token']:_>66}.bin"
                    if channel == LIDAR:
                        (root / name).write_bytes(bytes(20))
                    row |= dict(sample_token=sample, ego_pose_token=row["token"], filename=name)
                    row |= dict(calibrated_sensor_token=channel, is_key_frame=is_key)
                    yield "sample_data", dict(row, timestamp=stamp, width=1600, height=900)
                    yield "ego_pose", dict(STILL, token=row["token"], timestamp=stamp)


def write_tables(root: Path) -> None:
    for folder in ("v1.0-trainval", "ImageSets", f"samples/{LIDAR}", f"sweeps/{LIDAR}"):
        (root / folder).mkdir(parents=True)
    (root / "ImageSets/val.txt").write_text("\n".join(f"scene-{i}" for i in range(SCENES)))
    with ExitStack() as stack:
        files = {}
        for table, record in records(root):
            if is_first := table not in files:
                files[table] = stack.enter_context((root / f"v1.0-trainval/{table}.json").open("w"))
            files[table].write(("[" if is_first else ",\n") + json.dumps(record))
        for file in files.values():
            file.write("]")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        write_tables(Path(work))
        size = sum(path.stat().st_size for path in Path(work).glob("*/*.json"))
        command = "-m", "pointdata", "create-data", "nuscenes", f"--root-path={work}"
        seconds, peak = run_measured([sys.executable, *command])
        print(f"{size / 1e9:.1f} GB of tables: {seconds:.0f} s, {peak:,.0f} MB at the peak")
