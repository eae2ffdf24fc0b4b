# The stereo default. Matching runs in the loaders, so give it as many as there are spare cores.
model: refined
steps: 20000
batch: 8
rate: 1.5e-3
warmup: 0.02
weight_decay: 0.02
validation_frames: 96
