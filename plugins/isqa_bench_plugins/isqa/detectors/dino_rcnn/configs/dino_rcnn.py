# The recipe `dino-rcnn`.
_base_ = ["../../sketch_rcnn/configs/_faster_rcnn.py", "_views.py"]

backbone = "facebook/dinov2-small"
side = 168  # of the backbone's input
blocks = 10  # of its 12
classes = 80  # the most frequent
views = 8  # sketches of each photo

steps = 2000
batch_size = 16
lr = 1.5e-3
weight_decay = 0.2
checkpoint_every = 500

model = dict(
    backbone=dict(_delete_=True, type="TokenMap", in_channels=384, out_channels=256, dropout=0.2),
    neck=None,
    rpn_head=dict(
        in_channels=256,
        feat_channels=96,
        anchor_generator=dict(scales=[1.7, 3, 5.5, 9.5], ratios=[0.5, 1, 2], strides=[14]),
    ),
    roi_head=dict(
        bbox_roi_extractor=dict(
            roi_layer=dict(output_size=3, sampling_ratio=1), out_channels=256, featmap_strides=[14]
        ),
        bbox_head=dict(
            type="MeanBBoxHead", in_channels=256, roi_feat_size=3, fc_out_channels=384, layout=48
        ),
    ),
    train_cfg=dict(
        rpn_proposal=dict(nms_pre=200, max_per_img=40),
        rcnn=dict(sampler=dict(num=32, pos_fraction=0.5)),
    ),
    test_cfg=dict(
        rpn=dict(nms_pre=300, max_per_img=20, nms=dict(iou_threshold=0.5)),
        rcnn=dict(score_thr=0.005),
    ),
)
