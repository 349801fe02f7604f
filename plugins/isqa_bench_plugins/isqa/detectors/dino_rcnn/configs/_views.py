# The keys that `dino-rcnn` and `mcan-dino` share. With equal values, they share cached tokens too.
split = None  # None is the training split, or the only one
size = 224  # photos are squashed to this square, as in play
skip_unreadable = False
dev_photos = 100  # held out for the model card

budgets = (0.015, 0.25)  # of the training sketches
boxed = 0.4  # the share of them in which half of the ink goes to a few boxes
senders = []  # if any are named, their messages take the place of thinned line drawings
bits = (200, 8000)  # the range of those messages' budgets
sender_budgets = None  # a range of shares of the pixels, in place of `bits`
sees = "sketch"  # or "rgb": the photos themselves or, with `senders`, their messages in colour
compact = True
