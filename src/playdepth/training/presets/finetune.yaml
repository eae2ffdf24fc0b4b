# Adapts the model given by `init` to new data. The network and its options come from its card.
steps: 1000
batch: 8
rate: 1e-4
warmup: 0.05
