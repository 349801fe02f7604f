# The recipe `sender`. The recipes `pragmatic`, `prageo` and `geometric` only set `a` over it.
_base_ = "_sender.py"

suite = "scenes"  # or "details", with a receiver that knows its questions
