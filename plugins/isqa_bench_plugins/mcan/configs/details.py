_base_ = "mcan.py"

suite = "details"
detector = "sketch-rcnn-details"

form = "paper"
reach = 0.25  # one cell
steps = 9000
sketches = 24000
lr = 1.5e-3
warmup = 0.05
budgets = (0.003, 0.12)
boxed = 0.6
hint_until = 0.8
compact = True
