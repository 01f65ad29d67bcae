"""What the paper says: its formulas, assumptions and updates. No floats, no solvers."""
