{R : Type} [Ring R] (eta «eta⁻¹» A «Aᵀ» Lambda N Sigma_star : R)
    (nonzero : «eta⁻¹» * eta = 1)
    (stationary : Lambda = $next_second_moment) :
    $equation

  have cancel {X Y : R} (h : eta * X = eta * Y + (Lambda - ($next_second_moment))) : X = Y := by
    rw [← stationary, AddCommGroup.sub_self, Semiring.add_zero] at h
    simpa only [← Semiring.mul_assoc, nonzero, Semiring.one_mul] using congrArg («eta⁻¹» * ·) h
  apply cancel; clear cancel stationary nonzero; grind
