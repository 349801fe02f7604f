# The keys that all recipes on the ISQA paper's sender loss share.
sender = None  # yours; None is the paper's
sender_params = {}
a = 0.5  # the geometric encoder's share

steps = 1800
batch_size = 12
photos = 2  # more images a batch, from --data; they have only the distance loss
questions = 6  # for each scene
lr = 3e-3
clip_grad = 1.0
budgets = (0.004, 0.3)
photo_budgets = (0.03, 0.5)
rounds = 2
# The share of batches that have `rounds` rounds; the others have one. None is 1 with a named
# feedback, and 0.3 without.
several_rounds = None
feedback = None  # None asks for boxes that ignore the question

# Only the paper's sender reads these two.
lines = "lines"
unet = [16, 32, 64, 96]

# The loss is answer + detection_weight * detection + 10 a * distance; at a = 1, the last alone.
receiver = "mcan"
detection_weight = 3.0
encoder = "resnet18"  # or "clip", as in the paper, or "dinov2"
encoder_weights = None  # a local copy

dev_scenes = 200
