"""What happens: models, simulation, the solver for equation (18), intervals and experiments."""
