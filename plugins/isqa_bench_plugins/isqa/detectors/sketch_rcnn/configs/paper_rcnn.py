# The recipe `paper-rcnn`: ResNet-50 C4 on drawings of Visual Genome, as in the ISQA paper.
_base_ = ["mmdet::_base_/models/faster-rcnn_r50-caffe-c4.py", "../../../recipes/configs/_photos.py"]

boxes = "visual-genome"  # or "coco"
held_out = None  # the VQA v2 folder whose val2014 photos are left out; None is --data
classes = 1600
attributes = 400
attribute_weight = 0.5
backbone_weights = "timm/resnet50.a1_in1k"
reference = "informative"
sees = "sketch"  # or "rgb"
size = 600
short_side = 600
budgets = None  # whole drawings
dev_photos = 1000

steps = 180000
batch_size = 8
optimizer = "SGD"
lr = 0.01
weight_decay = 1e-4
warmup = 0.003
lr_steps = [(2 / 3, 0.1), (8 / 9, 0.01)]
clip_grad = 35.0
checkpoint_every = 2000

# timm's weights are of the "pytorch" style, and the recipe loads them itself.
_resnet = dict(style="pytorch", init_cfg=None)
model = dict(
    data_preprocessor=None,
    backbone=_resnet,
    roi_head=dict(shared_head=_resnet),
    test_cfg=dict(rpn=dict(max_per_img=100), rcnn=dict(score_thr=0.001)),
)
