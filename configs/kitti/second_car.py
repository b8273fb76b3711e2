# The data side of mmdet3d's SECOND, for cars only.
_base_ = "second_3class.py"

class_names = ["Car"]
metainfo = dict(classes=class_names)

db_sampler = _base_.db_sampler
db_sampler.sample_groups = dict(Car=15)
train_pipeline = _base_.train_pipeline
train_pipeline[2].db_sampler = db_sampler

train_dataloader = dict(dataset=dict(dataset=dict(metainfo=metainfo, pipeline=train_pipeline)))
val_dataloader = dict(dataset=dict(metainfo=metainfo))
test_dataloader = val_dataloader
