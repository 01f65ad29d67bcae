"""Intervals from inside a training loop: SGD for a linear regression whose coefficients are 1 and -2."""

import numpy as np

import stepcert

random = np.random.default_rng(0)
theta, tracker = np.zeros(2), stepcert.RandomScaling()

for step in range(1, 20_001):
    x = random.standard_normal(2)
    y = x @ [1, -2] + random.standard_normal()
    theta -= 0.05 * (x @ theta - y) * x
    if step > 500:  # leave out the approach from the start
        tracker.update(theta)

print(tracker.interval(0.95))
