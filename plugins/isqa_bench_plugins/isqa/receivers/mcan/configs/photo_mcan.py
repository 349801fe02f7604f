# The recipe `photo-mcan`.
_base_ = "../../../recipes/configs/_photos.py"

detector = "sketch-rcnn-coco"
detector_params = {}
answers = 3129  # the most frequent
glove = None  # a text file of word vectors to start from: a path, or its name in --data

steps = 400
batch_size = 64
lr = 1e-3
weight_decay = 0.05
clip_grad = 2.0
checkpoint_every = 200

views = 3  # of each photo: its whole drawing, and the rest thinned to one of these budgets
budgets = (0.08, 0.4)

form = "scaled"  # or "paper"
width = 64
heads = 4
layers = 2
feed = 2
dropout = 0.1
senders = []  # if any are named, their messages take the place of thinned line drawings
bits = (200, 8000)  # the range of those messages' budgets
sender_budgets = None  # a range of shares of the pixels, in place of `bits`
