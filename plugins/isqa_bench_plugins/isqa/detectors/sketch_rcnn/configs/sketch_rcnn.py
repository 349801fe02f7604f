_base_ = "_small.py"

suite = "scenes"
start = None  # a trained detector, whose layers are kept where they fit
boxed = 1 / 3  # the share of sketches in which half of the ink goes to a few boxes
