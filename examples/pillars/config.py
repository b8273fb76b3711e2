data_root = "data/kitti"
point_cloud_range = [0, -32, -3, 72, 32, 1]  # the model's grid

load = dict(type="LoadPoints")
finish = [
    dict(type="PointsRangeFilter", point_cloud_range=point_cloud_range),
    dict(type="ObjectRangeFilter", point_cloud_range=point_cloud_range),
    dict(type="Collect3D", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]
augment = [
    dict(
        type="ObjectSample",
        db_sampler=dict(
            info_path=f"{data_root}/kitti_dbinfos_train.pkl",
            sample_groups=dict(Car=12),
            prepare=dict(filter_by_min_points=dict(Car=5)),
        ),
    ),
    dict(type="RandomFlip3D", flip_ratio_bev_horizontal=0.5),
]
frames = dict(
    type="KittiDataset", data_root=data_root, ann_file="kitti_infos_train.pkl", classes=["Car"]
)

train_dataloader = dict(
    batch_size=2,
    num_workers=1,
    collate_fn="collate_dense",
    dataset=dict(frames, pipeline=[load, *augment, *finish], filter_empty_gt=False),
)
# The training frames again, as they are: a few minutes on a CPU teach no more than those.
val_dataloader = dict(
    collate_fn="collate_dense",
    dataset=dict(frames, pipeline=[load, dict(type="LoadAnnotations3D"), *finish], test_mode=True),
)
