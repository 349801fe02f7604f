# The recipe `photo-rcnn`.
_base_ = ["_small.py", "../../../recipes/configs/_photos.py"]

boxes = None  # "coco" or "visual-genome"; None is whichever --data holds
held_out = None  # the VQA v2 folder whose val2014 photos are left out; None is --data
classes = 80  # the most frequent
attributes = 0
attribute_weight = 0.5
backbone_weights = None  # a ResNet of timm's to start from: its name on the hub, or a folder
short_side = None  # of the network's input; None is the canvas's own

steps = 2400
batch_size = 8
lr = 2e-3
budgets = (0.08, 0.6)  # None trains on whole drawings

# Objects in photos vary in size and shape, so the one level is at stride 16, with more anchors.
model = dict(
    backbone=dict(out_indices=(2,)),
    neck=dict(in_channels=[128], num_outs=1),
    rpn_head=dict(anchor_generator=dict(scales=[1.5, 3, 6, 11], ratios=[0.5, 1, 2], strides=[16])),
    roi_head=dict(bbox_roi_extractor=dict(featmap_strides=[16])),
    train_cfg=dict(rpn_proposal=dict(nms_pre=400, max_per_img=64), rcnn=dict(sampler=dict(num=48))),
    test_cfg=dict(rpn=dict(nms_pre=400, max_per_img=24, nms=dict(iou_threshold=0.5))),
)
