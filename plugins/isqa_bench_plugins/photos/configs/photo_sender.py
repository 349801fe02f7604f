_base_ = ["../../recipes/configs/_sender.py", "_photos.py"]

receiver = "mcan-coco"
steps = 400
batch_size = 6
questions = 2  # for each photo
lr = 2e-3
budgets = (0.03, 0.5)
