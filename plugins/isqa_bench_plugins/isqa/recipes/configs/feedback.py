# The recipe `feedback`: the recipe `team`, with only the feedback to train.
suite = "scenes"
freeze = ["sender", "receiver"]

feedback = None  # yours
feedback_params = {}
sender = "edges"
receiver = "mcan"

steps = 300
batch_size = 6
repeats = 4  # rollouts of each episode, which serve as one another's baseline
lr = 1e-2
budgets = (0.005, 0.04)
rounds = 2
cost_weight = 0.0  # reward lost for each share of the pixels spent, which makes stopping pay

dev_scenes = 300
