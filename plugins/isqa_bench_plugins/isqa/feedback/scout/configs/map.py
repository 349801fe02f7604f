# The recipe `scout-map`.
_base_ = "_episodes.py"

steps = 1500
questions = 4  # for each scene
lr = 3e-3
clip_grad = 1.0

width = 40
dev_batches = 20
