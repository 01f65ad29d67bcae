"""Choose a step size for a table, run SGD on it, and get intervals for the population's coefficients."""

from pathlib import Path

import numpy as np

import stepcert

STEPS, BURN_IN = 100_000, 5_000

table = np.loadtxt(Path(__file__).with_name("rents.csv"), delimiter=",", skiprows=1)
features, y = table[:, :-1], table[:, -1]
# Columns of one scale allow a long step, and a short memory.
X = np.column_stack([np.ones(len(y)), (features - features.mean(axis=0)) / features.std(axis=0)])

model = stepcert.LinearSA.from_table(X, y)
eta = model.best_step(STEPS)
print(f"stable below {model.max_step():.3g}, and best at {eta:.3g}")

theta, tracker = np.zeros(model.d), stepcert.RandomScaling()
for step, row in enumerate(np.random.default_rng(0).integers(len(y), size=STEPS)):
    theta -= eta * (X[row] @ theta - y[row]) * X[row]
    if step >= BURN_IN:
        tracker.update(theta)

# Without the sample size, the intervals would only say how near the run is to this table's own fit.
print(tracker.interval(0.95, sample_size=len(y)))
print("the exact fit:", model.theta_star)
