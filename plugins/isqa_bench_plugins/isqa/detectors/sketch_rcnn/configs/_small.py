# The keys that all recipes of the small detector share.
_base_ = "_faster_rcnn.py"

steps = 4500
batch_size = 16
lr = 3e-3
weight_decay = 0.05
sees = "sketch"  # or "rgb": the images themselves or, with `senders`, their messages in colour
budgets = (0.005, 0.3)
senders = []  # if any are named, their messages take the place of thinned line drawings
bits = (200, 8000)  # the range of those messages' budgets
sender_budgets = None  # a range of shares of the pixels, in place of `bits`
dev_scenes = 300
