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
