# The stereo default. Matching runs in the loaders, which cannot keep up with a GPU, so each
# example is used in eight steps.
model: refined
steps: 20000
batch: 2
echoes: 7
echo_lag: 60
workers: 8
rate: 2e-3
warmup: 0.02
weight_decay: 0.02
validation_frames: 64
