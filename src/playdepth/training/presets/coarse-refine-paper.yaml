# The stereo report's networks at Eigen's sizes, which are the options' defaults.
model: coarse-refine
steps: 10000
batch: 16
rate: 1e-4
schedule: constant
warmup: 0
clip: null
validations: 20
