# "Playing for Depth" as published: 32 blocks of 256 channels, and 50 passes over 200,000 frames.
# The options' defaults are the paper's. It needs a GPU.
model: gfd
steps: 625000
batch: 16
rate: 4e-4
schedule: step
decay: 0.65
decay_every: 0.16  # 100,000 steps
warmup: 0
clip: null
keep: last
