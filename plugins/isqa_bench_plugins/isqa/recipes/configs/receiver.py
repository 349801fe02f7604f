# The recipe `receiver`: the recipe `team`, with only the receiver to train.
suite = "scenes"
freeze = ["sender", "feedback"]

receiver = None  # yours
receiver_params = {}
sender = "edges"
feedback = None
unnamed = dict(feedback="random")  # the agent for a seat that is left as None

steps = 3000
batch_size = 32
lr = 2e-3
budgets = (0.007, 0.3)
rounds = 2

dev_scenes = 300
