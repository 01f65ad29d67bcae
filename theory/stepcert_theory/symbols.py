"""The scalar symbols of the paper.

They carry no SymPy assumptions, so they equal a user's own `Symbol("eta")`, and SymPy never
simplifies by a sign that nobody proved.
"""

from sympy import Symbol

eta = Symbol("eta")  # step size
m = Symbol("m")  # strong convexity
L = Symbol("L")  # smoothness
C = Symbol("C")  # growth of the noise covariance
S = Symbol("S")  # norm of the noise covariance at the optimum
d = Symbol("d")  # dimension
gamma = Symbol("gamma")  # discount factor
t = Symbol("t")  # number of steps
