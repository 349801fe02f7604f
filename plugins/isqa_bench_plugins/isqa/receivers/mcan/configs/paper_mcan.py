# The recipe `paper-mcan`: MCAN-small, as in the ISQA paper.
_base_ = "photo_mcan.py"

detector = None  # yours, from paper-rcnn
reference = "informative"
glove = "glove.6B.300d.txt"
views = 1
dev_photos = 1000

steps = 76000  # 13 epochs of about 375,000 questions: train2014 without those on colour
optimizer = "Adam"
optimizer_options = dict(betas=(0.9, 0.98))
lr = 1e-4
weight_decay = 0.0
warmup = 0.0
lr_steps = [(0, 0.25), (1 / 13, 0.5), (2 / 13, 0.75), (3 / 13, 1), (10 / 13, 0.2), (12 / 13, 0.04)]
clip_grad = 100.0
checkpoint_every = 2000

form = "paper"
width = 512
heads = 8
layers = 6
feed = 4
