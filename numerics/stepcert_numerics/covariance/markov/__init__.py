"""Linear stochastic approximation whose samples follow a finite Markov chain."""
