# The recipe `lines`.
steps = 2500
batch_size = 4
photos = 3  # more images a batch, from --data
lr = 3e-3
weight_decay = 0.0
clip_grad = 0.5

width = 24
blocks = 2
