# The decoder and adapters that ship as `dino`. The encoder runs in each step, so use a GPU.
model: dino
options:
  adapter_rank: 12
steps: 1000
batch: 16
rate: 8e-4
warmup: 0.04
weight_decay: 0.05
keep: last
validations: 2
validation_frames: 96
hold: true
