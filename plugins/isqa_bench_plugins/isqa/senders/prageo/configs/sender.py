_base_ = "_sender.py"

suite = "scenes"  # or "details", with a receiver that knows its questions
