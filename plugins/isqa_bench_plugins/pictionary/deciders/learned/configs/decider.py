steps = 600
batch_size = 8  # recordings in a step
repeats = 4  # episodes of each recording, whose mean return is their baseline
lr = 1e-2
weight_decay = 0.01
clip_grad = 1.0

drawer = "doodler"
drawer_params = dict()
guesser = "siglip"
guesser_params = dict()
takes = 2  # recordings of each dev word
seconds = 60.0  # the time limit of a training episode
in_turns = 0.2  # the share of episodes that are played in turns

# An episode's return is in seconds: the reward for a win, less its length and its guesses' cost.
# Losses are too rare to teach patience, so each of the first five guesses has a cost.
win = 200.0  # for a win within five guesses
guess_cost = 10.0
entropy = 0.3  # the weight of the entropy bonus, which decays to 0

width = 32
