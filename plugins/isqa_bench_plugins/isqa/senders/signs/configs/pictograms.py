# The recipe `pictograms`: the recipe `team`, with only the signs of `sign-net` to train.
suite = "scenes"
suite_params = {}
freeze = ["receiver", "feedback"]

sender = "sign-net"
sender_params = dict(a=0.9)
receiver = "mcan"
feedback = "none"

steps = 600
batch_size = 12
lr = 2e-3
weight_decay = 0.0
budgets = (0.005, 0.03)
budget = 0.01  # of the episodes that the model card reports
detection_weight = 3.0

dev_games = 300
