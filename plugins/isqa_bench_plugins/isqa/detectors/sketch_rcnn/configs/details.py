# The recipe `sketch-rcnn-details`.
_base_ = "sketch_rcnn.py"

suite = "details"
start = "sketch-rcnn"

steps = 3500
budgets = (0.005, 0.2)
boxed = 0.6
compact = True

# Signs are 15 px wide and cards 19 to 31, and a pinboard has fifteen of them.
model = dict(
    rpn_head=dict(anchor_generator=dict(scales=[2.0, 3.25])),
    train_cfg=dict(rpn_proposal=dict(max_per_img=40), rcnn=dict(sampler=dict(num=48))),
    test_cfg=dict(rpn=dict(max_per_img=18, nms=dict(iou_threshold=0.2))),
)
