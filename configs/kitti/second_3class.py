# The data side of mmdet3d's SECOND.
_base_ = "../_base_/kitti.py"

train_pipeline = [
    dict(type="LoadPoints"),
    dict(type="LoadAnnotations3D"),
    dict(type="ObjectSample", db_sampler=_base_.db_sampler),
    dict(type="ObjectNoise", translation_std=[1.0, 1.0, 0.5], rot_range=[-0.78539816, 0.78539816]),
    dict(type="RandomFlip3D", flip_ratio_bev_horizontal=0.5),
    dict(
        type="GlobalRotScaleTrans",
        rot_range=[-0.78539816, 0.78539816],
        scale_ratio_range=[0.95, 1.05],
    ),
    dict(type="PointsRangeFilter", point_cloud_range=_base_.point_cloud_range),
    dict(type="ObjectRangeFilter", point_cloud_range=_base_.point_cloud_range),
    dict(type="PointShuffle"),
    dict(type="DefaultFormatBundle3D"),
    dict(type="Collect3D", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]

train_dataloader = dict(dataset=dict(dataset=dict(pipeline=train_pipeline)))
