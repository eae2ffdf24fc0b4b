"""What all of playdepth runs on: errors, notes, compiled kernels, threads, processes, the cache."""
