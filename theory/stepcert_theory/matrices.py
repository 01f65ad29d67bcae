"""The matrix symbols of linear stochastic approximation, in a symbolic dimension d."""

from sympy import Identity, MatrixSymbol

from stepcert_theory.symbols import d

identity = Identity(d)
A = MatrixSymbol("A", d, d)  # E Aₜ
Xi = MatrixSymbol("Xi", d, d)  # Aₜ − A
xi = MatrixSymbol("xi", d, 1)  # bₜ − b
theta_star = MatrixSymbol("theta_star", d, 1)  # the solution of Aθ = b
Delta = MatrixSymbol("Delta", d, 1)  # θ − θ* before a step
w = MatrixSymbol("w", d, 1)  # Aₜθ* − bₜ
Lambda = MatrixSymbol("Lambda", d, d)  # E ΔΔᵀ
Sigma_star = MatrixSymbol("Sigma_star", d, d)  # E wwᵀ
N = MatrixSymbol("N", d, d)  # E ΞΛΞᵀ
