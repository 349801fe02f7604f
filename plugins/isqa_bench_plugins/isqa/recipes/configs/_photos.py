# What every recipe on photos reads.
split = "train2014"  # of COCO and VQA v2
size = 224  # photos are squashed to this square, as in play
reference = "edges"  # the sender whose whole drawing stands for a photo
reference_params = {}
skip_unreadable = False
dev_photos = 100  # set aside for the model card
