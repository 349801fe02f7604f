_base_ = "sender.py"

a = 1.0
