# The shortest pipeline that pastes objects and augments.
_base_ = "../_base_/kitti.py"

train_pipeline = [
    dict(type="LoadPoints"),
    dict(type="ObjectSample", db_sampler=_base_.db_sampler),
    dict(type="RandomFlip3D", flip_ratio_bev_horizontal=0.5),
    dict(type="GlobalRotScaleTrans"),
    dict(type="Collect3D", keys=["points", "gt_bboxes_3d", "gt_labels_3d"]),
]

train_dataloader = dict(dataset=dict(dataset=dict(pipeline=train_pipeline)))
