steps = 14000
batch_size = 48
lr = 2e-3
weight_decay = 0.1
warmup = 0.02
clip_grad = 2.0
checkpoint_every = 500
compact = True
optimizer_options = dict(betas=(0.9, 0.98))

times = None  # a folder of raw files, if --data has no times
least = 50  # drawings that each word needs
most = 2000  # drawings of each word that are used

width = 192  # of the stroke decoder
layers = 4
