# `refined` for a CPU: smaller crops, and matching between the steps.
preset: refined
options:
  size: [320, 224]
steps: 12000
batch: 1
echoes: 3
echo_lag: 100
workers: 0
rate: 1.5e-3
validation_frames: 32
