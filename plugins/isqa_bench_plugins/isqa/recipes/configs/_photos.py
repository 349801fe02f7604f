# The keys that the photo-* and paper-* recipes share.
split = "train2014"  # of COCO and VQA v2
size = 224  # photos are squashed to this square, as in play
reference = "edges"  # the sender that turns a photo into a line drawing
reference_params = {}
skip_unreadable = False
dev_photos = 100  # held out for the model card
