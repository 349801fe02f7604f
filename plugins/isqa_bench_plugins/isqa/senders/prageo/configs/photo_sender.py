# The recipe `photo-sender`.
_base_ = ["_sender.py", "../../../recipes/configs/_photos.py"]

receiver = "mcan-coco"
steps = 400
batch_size = 6
questions = 2  # for each photo
lr = 2e-3
budgets = (0.03, 0.5)
