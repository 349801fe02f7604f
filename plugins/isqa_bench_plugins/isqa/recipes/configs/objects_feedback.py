# The recipe `objects-feedback`: the recipe `feedback`, on the suite coco-objects.
_base_ = "feedback.py"

suite = "coco-objects"
suite_params = {}
split = None  # None is the training split, or the only one
feedback = "asker-net"
receiver = "mcan-dino"

steps = 200
batch_size = 6
repeats = 3
lr = 3e-3
budgets = (0.02, 0.1)
