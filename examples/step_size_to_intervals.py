"""Choose a step size for a table, run SGD on it, and get intervals for the least-squares fit."""

from pathlib import Path

import numpy as np

import stepcert

STEPS = 100_000

table = np.loadtxt(Path(__file__).with_name("rents.csv"), delimiter=",", skiprows=1)
features, y = table[:, :-1], table[:, -1]
# Columns of one scale allow a long step, and a short memory.
X = np.column_stack([np.ones(len(y)), (features - features.mean(axis=0)) / features.std(axis=0)])

model = stepcert.LinearSA.from_table(X, y)
eta = model.best_step(STEPS)
print(f"stable below {model.max_step():.3g}, and best at {eta:.3g}")

theta, tracker = np.zeros(model.d), stepcert.RandomScaling()
for row in np.random.default_rng(0).integers(len(y), size=STEPS):
    theta -= eta * (X[row] @ theta - y[row]) * X[row]
    tracker.update(theta)

print(tracker.interval(0.95))
print("the exact fit:", model.theta_star)
