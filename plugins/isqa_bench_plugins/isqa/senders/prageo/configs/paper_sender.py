# The recipe `paper-sender`: the ISQA paper's size, line-drawing generator and loss.
_base_ = "photo_sender.py"

receiver = None  # yours, from paper-mcan
lines = "informative"
reference = "informative"
unet = [64, 128, 256, 512]
encoder = "clip"
detection_weight = 0.0
questions = 5
budgets = (0.003, 0.5)
dev_photos = 1000

steps = 160000  # 20 epochs of train2014's photos
batch_size = 10
optimizer = "Adam"
lr = 2e-5
weight_decay = 0.0
warmup = 0.0
lr_steps = [(0, 1)]
checkpoint_every = 2000
