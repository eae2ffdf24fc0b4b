# A single-image network of your own, given with --network. Its losses and augmentation are `gfd`'s.
model: custom-mono
options:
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
rate: 1e-3
weight_decay: 0.05
