# The recipe `team`, with one seat to train.
suite = "scenes"
freeze = ["sender", "feedback"]

receiver = None  # yours
receiver_params = {}
sender = "edges"
feedback = None
unnamed = dict(feedback="random")  # who plays where no one is named

steps = 3000
batch_size = 32
lr = 2e-3
budgets = (0.007, 0.3)
rounds = 2

dev_scenes = 300
