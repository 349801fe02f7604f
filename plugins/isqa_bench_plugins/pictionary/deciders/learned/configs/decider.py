steps = 600
batch_size = 8  # tapes
repeats = 4  # games of each, which are one another's baseline
lr = 1e-2
weight_decay = 0.01
clip_grad = 1.0

drawer = "doodler"
drawer_params = dict()
guesser = "siglip"
guesser_params = dict()
takes = 2  # tapes of each dev word
seconds = 60.0  # at which a game of the training ends
in_turns = 0.2  # the share of games

# What a game is worth, in seconds, beside its length. A lost game is too rare to teach patience,
# so each of the first five guesses has a cost.
win = 200.0  # if within five guesses
guess_cost = 10.0
entropy = 0.3

width = 32
