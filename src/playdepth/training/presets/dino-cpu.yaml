# `dino` for a CPU. The encoder sees two variants of each frame once, and its features are cached.
model: dino
options:
  cells: [24, 18]
  cached_variants: 2
steps: 12000
batch: 8
rate: 6e-4
warmup: 0.04
weight_decay: 0.05
keep: last
validation_frames: 64
