# The narrow residual network that ships as `gfd`. Its blocks work at an eighth of the input's
# size and are dilated, so that they see the whole image.
model: gfd
options:
  widths: [16, 24, 48, 96]
  blocks: 13
  dilations: [1, 2, 4]
  branch_scale: 0.2
  size: [256, 192]
  zoom: 60
  far: 300
  root: true
  gradient_power: 1
  recolour: 1.0
  blur: 1.5
  noise: 0.04
  border: 0.03
steps: 8000
batch: 32
rate: 1e-3
warmup: 0.03
weight_decay: 0.05
