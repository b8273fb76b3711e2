# The data side of mmdet3d's CenterPoint.
data_root = "data/nuscenes"
point_cloud_range = [-51.2, -51.2, -5.0, 51.2, 51.2, 3.0]
sample_groups = dict(
    car=2,
    truck=3,
    construction_vehicle=7,
    bus=4,
    trailer=6,
    barrier=2,
    motorcycle=6,
    bicycle=6,
    pedestrian=2,
    traffic_cone=2,
)
class_names = list(sample_groups)

db_sampler = dict(
    data_root=data_root,
    info_path=f"{data_root}/nuscenes_dbinfos_train.pkl",
    prepare=dict(filter_by_min_points=dict.fromkeys(class_names, 5)),
    sample_groups=sample_groups,
)
loading = [
    dict(type="LoadPoints"),
    dict(
        type="LoadPointsFromMultiSweeps",
        sweeps_num=9,
        use_dim=5,
        pad_empty_sweeps=True,
        remove_close=True,
    ),
]
train_pipeline = [
    *loading,
    dict(type="LoadAnnotations3D"),
    dict(type="ObjectSample", db_sampler=db_sampler),
    dict(type="GlobalRotScaleTrans", rot_range=[-0.3925, 0.3925], scale_ratio_range=[0.95, 1.05]),
    dict(type="RandomFlip3D", flip_ratio_bev_horizontal=0.5, flip_ratio_bev_vertical=0.5),
    dict(type="PointsRangeFilter", point_cloud_range=point_cloud_range),
    dict(type="ObjectRangeFilter", point_cloud_range=point_cloud_range),
    dict(type="PointShuffle"),
    dict(type="Collect3D", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]
test_pipeline = [
    *loading,
    dict(type="PointsRangeFilter", point_cloud_range=point_cloud_range),
    dict(type="Collect3D", keys=["points"]),
]

frames = dict(type="NuScenesDataset", data_root=data_root, metainfo=dict(classes=class_names))
train_dataloader = dict(
    batch_size=4,
    num_workers=4,
    dataset=dict(
        type="CBGSDataset",
        dataset=dict(
            frames,
            ann_file="nuscenes_infos_train.pkl",
            pipeline=train_pipeline,
            use_valid_flag=True,
        ),
    ),
)
val_dataloader = dict(
    batch_size=1,
    num_workers=1,
    dataset=dict(frames, ann_file="nuscenes_infos_val.pkl", pipeline=test_pipeline, test_mode=True),
)
test_dataloader = val_dataloader
