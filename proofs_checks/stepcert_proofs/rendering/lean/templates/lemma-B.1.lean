$field
$hypotheses
    (start : Law K V) (t : Nat) :
    let step (ξ : Ω) (x : V) : V := $update
    let initial := 𝔼[x ∼ start, norm2 (x - optimum)]
    𝔼[x ∼ start, 𝔼[ξs ∼ law.draws t, norm2 (run step x ξs - optimum)]] ≤ $bound

  intro step initial
  have steps := (one_step eta m L C S d domain when dimension law sample gradient optimum unbiased loss stationary noise).2 t
  have ⟨eta0, m0, mL, C0, S0, d1⟩ := domain
  clear noise dimension
  have short : eta * L < 1 := (Field.IsOrdered.lt_mul_inv_iff_mul_lt _ _ (by grind)).1 (by clear steps; grind [min_def])
  have := mul_le_mul_of_nonneg_left mL (le_of_lt eta0)
  have limit : 0 ≤ eta * d / m * (S + C / 2) := by
    clear steps when; exact mul_nonneg (div_nonneg (mul_nonneg (le_of_lt eta0) (by grind)) (le_of_lt m0)) (by grind)
  refine le_of_le_of_eq (limit_bound start t ?_ limit ?_ steps) ?_ <;> clear steps when limit
  · grind
  · grind
  · simp only [initial]; generalize (_ : K) ^ t = power; grind
