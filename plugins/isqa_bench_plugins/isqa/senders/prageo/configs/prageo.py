_base_ = "sender.py"

a = 0.5
