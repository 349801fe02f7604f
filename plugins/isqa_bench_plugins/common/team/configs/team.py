# The suite's game adds a key for each seat, and may change these defaults.
suite = "scenes"
suite_params = {}
split = None  # None means `train`, or with --data the training split if there is one
rules = {}
freeze = []  # the seats whose weights are not updated

steps = 1000
batch_size = 32
lr = 1e-3

dev_games = 300  # the episodes on which the model card's metric is measured

population = 1  # the learners in each seat, of which each step samples one
reset_every = None  # the steps after which the next learner starts again from initial weights
reset = []  # the seats whose learners are reset; by default all that learn
