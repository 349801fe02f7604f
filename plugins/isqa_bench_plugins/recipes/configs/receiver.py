receiver = None  # yours
receiver_params = {}
sender = "edges"
feedback = None  # None asks for boxes that ignore the question

steps = 3000
batch_size = 32
lr = 2e-3
budgets = (0.007, 0.3)
rounds = 2

dev_scenes = 300
