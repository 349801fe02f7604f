# The recipe `objects-sender`.
_base_ = "photo_sender.py"

split = None  # None is the training split, or the only one
receiver = "mcan-dino"
questions = 8  # for each photo
budgets = (0.007, 0.25)
detection_weight = 1.0
compact = True
