# The suite's game adds a key for each seat, and may change these defaults.
suite = "scenes"
suite_params = {}
split = None  # None is `train`, or with --data all that is there
rules = {}
freeze = []  # the seats that do not learn

steps = 1000
batch_size = 32
lr = 1e-3

dev_games = 300
