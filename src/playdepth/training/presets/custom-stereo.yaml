# A stereo network of your own, given with --network. Its augmentation is `refined`'s.
model: custom-stereo
steps: 20000
batch: 4
rate: 1e-3
weight_decay: 0.02
