"""Making a pair's rows line up: calibrate, rectify, check and repair."""
