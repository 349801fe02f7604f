# The keys that all recipes of the small detector share.
_base_ = "_faster_rcnn.py"

steps = 4500
batch_size = 16
lr = 3e-3
weight_decay = 0.05
sees = "sketch"  # or "rgb", for `isqa-bench transfer`
budgets = (0.005, 0.3)
dev_scenes = 300
