# The recipe `mcan`.
suite = "scenes"
detector = "sketch-rcnn"
detector_params = {}
start = None  # a trained receiver of the same architecture, whose weights are fine-tuned

steps = 10000
batch_size = 64
lr = 2e-3
weight_decay = 0.05
warmup = 0.02
clip_grad = 2.0
checkpoint_every = 500

sketches = 30000  # their regions are detected once; each step asks new questions about them
budgets = (0.007, 0.3)
boxed = 1 / 3  # the share of sketches in which half of the ink goes to a few boxes
senders = []  # if any are named, their messages take the place of thinned line drawings
bits = (200, 8000)  # the range of those messages' budgets
sender_budgets = None  # a range of shares of the pixels, in place of `bits`
hint_until = 0.5  # for this share of the steps, attention is also supervised with true boxes
hint_weight = 0.5
practise = []  # kinds of question, as a card names them, to ask more often

form = "scaled"  # or "paper"
width = 96
heads = 4
layers = 3
feed = 2  # the feed-forward layers' width, as a multiple of `width`
dropout = 0.0
reach = None  # in image widths: how far away each attention head starts out looking

dev_scenes = 300
