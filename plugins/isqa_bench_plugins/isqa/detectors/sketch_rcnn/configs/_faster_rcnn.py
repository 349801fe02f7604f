# The small Faster R-CNN's architecture, which other configs inherit.
_coder = dict(type="DeltaXYWHBBoxCoder", target_means=[0.0] * 4)
_sampler = dict(type="RandomSampler", neg_pos_ub=-1)
_proposals = dict(nms_pre=160, min_bbox_size=4)

# Objects are 22 to 42 px wide, so one feature level, at stride 8, covers them.
model = dict(
    type="FasterRCNN",
    backbone=dict(
        type="ResNet",
        depth=18,
        in_channels=1,
        stem_channels=32,
        base_channels=32,
        num_stages=3,
        strides=(1, 2, 2),
        dilations=(1, 1, 1),
        out_indices=(1, 2),
        norm_eval=False,
    ),
    neck=dict(type="FPN", in_channels=[64, 128], out_channels=64, num_outs=2),
    rpn_head=dict(
        type="RPNHead",
        in_channels=64,
        feat_channels=64,
        anchor_generator=dict(
            type="AnchorGenerator",
            scales=[2.75, 4.25],
            ratios=[1.0],
            strides=[8],
            center_offset=0.5,
        ),
        bbox_coder=dict(_coder, target_stds=[1.0] * 4),
        loss_cls=dict(type="CrossEntropyLoss", use_sigmoid=True),
        loss_bbox=dict(type="L1Loss", loss_weight=2.0),
    ),
    roi_head=dict(
        type="StandardRoIHead",
        bbox_roi_extractor=dict(
            type="SingleRoIExtractor",
            roi_layer=dict(type="RoIAlign", output_size=4, sampling_ratio=1),
            out_channels=64,
            featmap_strides=[8],
        ),
        bbox_head=dict(
            type="Shared2FCBBoxHead",
            in_channels=64,
            fc_out_channels=256,
            roi_feat_size=4,
            num_classes=30,
            reg_class_agnostic=True,
            bbox_coder=dict(_coder, target_stds=[0.1, 0.1, 0.2, 0.2]),
            loss_cls=dict(type="CrossEntropyLoss"),
            loss_bbox=dict(type="L1Loss", loss_weight=0.5),
        ),
    ),
    train_cfg=dict(
        rpn=dict(
            assigner=dict(
                type="MaxIoUAssigner",
                pos_iou_thr=0.55,
                neg_iou_thr=0.3,
                min_pos_iou=0.2,
                match_low_quality=True,
            ),
            sampler=dict(_sampler, num=128, pos_fraction=0.5, add_gt_as_proposals=False),
            allowed_border=-1,
            pos_weight=-1,
        ),
        rpn_proposal=dict(_proposals, max_per_img=32, nms=dict(type="nms", iou_threshold=0.6)),
        rcnn=dict(
            assigner=dict(
                type="MaxIoUAssigner", pos_iou_thr=0.5, neg_iou_thr=0.5, match_low_quality=False
            ),
            sampler=dict(_sampler, num=32, pos_fraction=0.6, add_gt_as_proposals=True),
            pos_weight=-1,
        ),
    ),
    test_cfg=dict(
        rpn=dict(_proposals, max_per_img=16, nms=dict(type="nms", iou_threshold=0.3)),
        rcnn=dict(score_thr=0.02, nms=dict(type="nms", iou_threshold=0.5), max_per_img=50),
    ),
)
