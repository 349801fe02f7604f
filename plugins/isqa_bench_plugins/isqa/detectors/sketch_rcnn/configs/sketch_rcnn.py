# The recipe `sketch-rcnn`.
_base_ = "_small.py"

suite = "scenes"
start = None  # a trained detector, whose weights initialise the layers of the same shape
boxed = 1 / 3  # the share of sketches in which half of the ink goes to a few boxes
