# The data side of mmdet3d's PointPillars. It needs road planes: see docs/converting.md.
_base_ = "../_base_/kitti.py"

point_cloud_range = [0, -39.68, -3, 69.12, 39.68, 1]

db_sampler = _base_.db_sampler
db_sampler.prepare.filter_by_min_points = dict(Car=5, Pedestrian=5, Cyclist=5)
db_sampler.sample_groups = dict(Car=15, Pedestrian=15, Cyclist=15)

train_pipeline = [
    dict(type="LoadPoints"),
    dict(type="LoadAnnotations3D"),
    dict(type="ObjectSample", db_sampler=db_sampler, use_ground_plane=True),
    dict(type="RandomFlip3D", flip_ratio_bev_horizontal=0.5),
    dict(
        type="GlobalRotScaleTrans",
        rot_range=[-0.78539816, 0.78539816],
        scale_ratio_range=[0.95, 1.05],
    ),
    dict(type="PointsRangeFilter", point_cloud_range=point_cloud_range),
    dict(type="ObjectRangeFilter", point_cloud_range=point_cloud_range),
    dict(type="PointShuffle"),
    dict(type="DefaultFormatBundle3D"),
    dict(type="Collect3D", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]
test_pipeline = _base_.test_pipeline
test_pipeline[1].point_cloud_range = point_cloud_range

train_dataloader = dict(dataset=dict(dataset=dict(pipeline=train_pipeline)))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader
