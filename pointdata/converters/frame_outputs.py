"""What a conversion that rewrites its scans puts out: scans, objects, infos and a config."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from pointdata.converters.config_writer import write_config
from pointdata.converters.database_writer import DatabaseWriter, count_points
from pointdata.converters.output import Output
from pointdata.converters.raw_tree import Job
from pointdata.converters.report import Report
from pointdata.formats import infos_v2, schemas
from pointdata.formats.files import FilePath
from pointdata.formats.manifest import Manifest, infos_name
from pointdata.formats.pickles import ListWriter, pickled_items, without_garbage_collection
from pointdata.structures import Frame

_PART = 256  # frames whose infos are in memory at a time


def scan_folder(kind: str, tag: str, is_labelled: bool) -> str:
    part = "training" if is_labelled else "testing"
    return f"{part}/velodyne_reduced" if kind == "kitti" else f"{tag}_scans/{part}"


class FrameOutputs:
    """`output` is opened. `manifest` has the kind of dataset and the options, and gets the rest."""

    def __init__(
        self, output: Output, manifest: Manifest, splits: Mapping[str, Sequence[Job]]
    ) -> None:
        self._output, self._manifest, self._splits = output, manifest, splits
        self._schema = schemas.schema_named(manifest.options.get("schema", schemas.DEFAULT))
        self.train = set(splits.get("train", ()))
        names = [job.name for job in splits.get("train", ())]
        self.database = DatabaseWriter(output, names, self._schema) if names else None

    def write(
        self, job: Job, frame: Frame, points: np.ndarray, image: np.ndarray | None = None
    ) -> np.ndarray | None:
        """Any thread or Ray worker may call it. Gives the points for the database, if any."""
        folder = scan_folder(self._manifest.dataset, self._output.tag, job.is_labelled)
        self._output.staging.write(f"{folder}/{frame.scan_file}", points)
        frame.point_count = len(points)
        cut = None if frame.objects is None else count_points(frame.objects, points)
        if cut is None or self.database is None or job not in self.train:
            return None
        self.database.write_objects(frame, cut, image)
        return cut

    def publish(
        self,
        frames: Mapping[Job, Frame],
        images: Mapping[bool, str],
        inputs: Iterable[FilePath],
        report: Report,
    ) -> None:
        """`images` names the folders of the labelled frames' images and of the others'."""
        manifest = self._manifest
        report.splits = {split: [frames[job] for job in own] for split, own in self._splits.items()}
        report.note_oddities()
        for job, frame in frames.items():
            folder = scan_folder(manifest.dataset, self._output.tag, job.is_labelled)
            manifest.point_counts.setdefault(folder, {})[frame.scan_file] = frame.point_count
        with without_garbage_collection():
            self._write_infos(report.splits, images)
            if self.database is not None:
                manifest.databases = self.database.finish(report.splits["train"])
        dataset = "KittiDataset" if manifest.dataset == "kitti" else "CustomDataset"
        manifest.config_sha256 = write_config(dataset, self._output, report)
        report.note_removed(self._output.publish(manifest, inputs))

    def _write_infos(self, splits: dict[str, list[Frame]], images: Mapping[bool, str]) -> None:
        manifest, tag, kind = self._manifest, self._output.tag, self._manifest.dataset
        categories = infos_v2.categories_of((f for own in splits.values() for f in own), kind)
        manifest.classes = [name for name, label in categories.items() if label >= 0]
        to_item = self._schema.list_item or (lambda frame, _: infos_v2.to_item(frame, categories))
        metainfo = None if self._schema.list_item else infos_v2.metainfo_of(categories, kind)
        files = {}
        for split in [*splits, *["trainval"] * bool(splits.keys() - {"test"})]:
            name, is_labelled = infos_name(tag, split), split != "test"
            files[split] = ListWriter(self._output.staging.path(name), metainfo)
            scans = scan_folder(kind, tag, is_labelled)
            manifest.infos[name] = {"scans": scans, "images": images[is_labelled]}
        for split in sorted(splits):  # train before val
            frames, folder = splits[split], "testing" if split == "test" else "training"
            for start in range(0, len(frames), _PART):
                part = pickled_items([to_item(f, folder) for f in frames[start : start + _PART]])
                for target in {split, "test" if split == "test" else "trainval"}:
                    files[target].append(part)
        for file in files.values():
            file.finish()
