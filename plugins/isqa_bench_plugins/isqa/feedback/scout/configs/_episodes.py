# The two-round episodes that both of scout's recipes learn from.
senders = ["geometric", "edges", "prageo", "pragmatic"]
receiver = "mcan"
budgets = (0.0025, 0.12)
batch_size = 12  # scenes
