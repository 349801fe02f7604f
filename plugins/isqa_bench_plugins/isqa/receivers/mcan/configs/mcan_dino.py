# The recipe `mcan-dino`.
_base_ = "../../../detectors/dino_rcnn/configs/_views.py"

detector = "dino-rcnn"
detector_params = {}
views = 8  # sketches of each photo
answers = 150  # the most frequent human ones, beside those of generated questions

steps = 3000
batch_size = 64
lr = 1.5e-3
weight_decay = 0.1
clip_grad = 2.0
checkpoint_every = 500
bfloat16 = False  # no faster for so small a network
hint_weight = 0.2  # of the loss that supervises attention with true boxes

form = "paper"
width = 64
heads = 4
layers = 2
feed = 2
dropout = 0.0
feature_dropout = 0.5
