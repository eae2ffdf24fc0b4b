# The narrow CoarseNet and RefineNet that ship as `coarse-refine`.
model: coarse-refine
options:
  widths: [16, 32, 64, 64, 64]
  hidden: 128
  dropout: 0.1
  refine_width: 32
  recolour: 1.0
steps: 10000
batch: 16
rate: 1e-3
warmup: 0.03
weight_decay: 0.05
