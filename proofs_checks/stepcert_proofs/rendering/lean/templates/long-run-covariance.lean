{R : Type} [Ring R] (eta «eta⁻¹» A «A⁻¹» «Aᵀ» «Aᵀ⁻¹» Lambda N Sigma_star : R)
    (scalar : ∀ X, eta * X = X * eta) (nonzero : «eta⁻¹» * eta = 1)
    (invertible : «A⁻¹» * A = 1 ∧ «Aᵀ» * «Aᵀ⁻¹» = 1)
    (equation : $equation) :
    $summed_lags = $long_run

  have shift {X Y P Q : R} (known : P = Q) (h : X + Q = Y + P) : X = Y := by clear scalar; grind
  refine shift (long_run (Lambda := Lambda) (M := Sigma_star + N) scalar nonzero invertible.1 invertible.2 (shift equation ?_)) ?_
  all_goals clear shift scalar nonzero invertible equation; grind
