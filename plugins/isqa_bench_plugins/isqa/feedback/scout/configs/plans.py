# The recipe `scout`.
_base_ = "_episodes.py"

map = "scout"  # a feedback from this recipe or from `scout-map`

batches = 500  # played once, under every plan; the steps then learn from the outcomes
questions = 2  # for each scene
dev_batches = 25

steps = 1000
outcomes = 256  # episodes in each step
lr = 3e-3
weight_decay = 1.0
checkpoint_every = 500
