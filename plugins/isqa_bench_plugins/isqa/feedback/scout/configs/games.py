senders = ["geometric", "edges", "prageo", "pragmatic"]
receiver = "mcan"
budgets = (0.0025, 0.12)
batch_size = 12  # scenes
