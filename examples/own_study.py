"""Do the three intervals hold their level for a median estimated by constant-step SGD?"""

import numpy as np

import stepcert


def median_step(theta, sample, eta):
    return theta - eta * np.sign(theta - sample)


def exponential(generator, rows):
    return generator.exponential(size=(rows, 1))


print(stepcert.study(median_step, noise=exponential, optimum=np.log(2), eta=[0.02, 0.2], n=10_000))
