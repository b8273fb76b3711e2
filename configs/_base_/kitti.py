# What the KITTI configs share. Each of them adds its training pipeline.
data_root = "data/kitti"
class_names = ["Pedestrian", "Cyclist", "Car"]
point_cloud_range = [0, -40, -3, 70.4, 40, 1]

db_sampler = dict(
    data_root=data_root,
    info_path=f"{data_root}/kitti_dbinfos_train.pkl",
    rate=1.0,
    prepare=dict(
        filter_by_difficulty=[-1],
        filter_by_min_points=dict(Car=5, Pedestrian=10, Cyclist=10),
    ),
    sample_groups=dict(Car=12, Pedestrian=6, Cyclist=6),
)

test_pipeline = [
    dict(type="LoadPoints"),
    dict(type="PointsRangeFilter", point_cloud_range=point_cloud_range),
    dict(type="DefaultFormatBundle3D"),
    dict(type="Collect3D", keys=["points"]),
]

train_dataloader = dict(
    batch_size=6,
    num_workers=4,
    dataset=dict(
        type="RepeatDataset",
        times=2,
        dataset=dict(
            type="KittiDataset",
            data_root=data_root,
            ann_file="kitti_infos_train.pkl",
            data_prefix=dict(pts="training/velodyne_reduced"),
            metainfo=dict(classes=class_names),
        ),
    ),
)
val_dataloader = dict(
    batch_size=1,
    num_workers=1,
    dataset=dict(
        type="KittiDataset",
        data_root=data_root,
        ann_file="kitti_infos_val.pkl",
        data_prefix=dict(pts="training/velodyne_reduced"),
        metainfo=dict(classes=class_names),
        pipeline=test_pipeline,
        test_mode=True,
    ),
)
test_dataloader = val_dataloader
