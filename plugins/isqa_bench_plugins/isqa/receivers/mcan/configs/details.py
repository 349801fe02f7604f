# The recipe `mcan-details`.
_base_ = "mcan.py"

suite = "details"
detector = "sketch-rcnn-details"

form = "paper"
reach = 0.25  # one cell

steps = 10000
lr = 1.5e-3
warmup = 0.03
compact = True

sketches = 18000
budgets = (0.004, 0.15)
boxed = 0.6
hint_until = 0.9
hint_weight = 1.0
practise = ["row", "count", "compare"]  # at their own share, these stay near chance
