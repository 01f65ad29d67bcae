$field {V : Type} [InnerSpace K V]
    (eta m L : K) (domain : $domain) :
    let step (grad : V → V) (x : V) := $update
    let Admissible {Ω : Type} (law : Law K Ω) (sample : Ω → V → V) := ∃ gradient,
      Unbiased law sample gradient ∧ Curvature m L gradient ∧
      $samples
    let rate : K := $sharp_rate
    (∀ {Ω} (law : Law K Ω) sample, Admissible law sample →
      ∀ u v, 𝔼[ξ ∼ law, norm2 (step (sample ξ) u - step (sample ξ) v)] ≤ rate * norm2 (u - v)) ∧
    (∃ (law : Law K Nat) (sample : Nat → V → V), Admissible law sample ∧
      ∀ u v, 𝔼[ξ ∼ law, norm2 (step (sample ξ) u - step (sample ξ) v)] = rate * norm2 (u - v)) ∧
    (rate ≤ $rate ↔ eta ≤ $sharp_max_step)

  intro step Admissible rate
  have ⟨eta0, m0, mL⟩ := domain
  refine ⟨fun law sample ⟨gradient, unbiased, loss, samples⟩ =>
    (one_step eta m L domain law sample gradient unbiased loss samples).2.1, ?_, ?_⟩
  · have ⟨law, h, two, mean, unbiased, loss, smooth⟩ := random_quadratic (V := V) (low := -L) (by grind) mL
    have square (ξ) : h ξ ^ 2 = L ^ 2 := by rcases two ξ with e | e <;> rw [e] <;> clear two smooth <;> grind
    clear two smooth
    refine ⟨law, _, ⟨_, unbiased, loss, fun ξ x y => ?_⟩, fun u v => (quadratic_step law h eta u v).trans ?_⟩
    · rw [← square ξ]; expand; clear square; grind
    · simp only [square, law.const, mean, rate]; clear square; grind
  · have positive : 0 < L ^ 2 := pow_pos (by grind) 2
    rw [Field.div_eq_mul_inv, Field.IsOrdered.le_mul_inv_iff_mul_le _ _ positive, ← Field.IsOrdered.mul_le_mul_iff_of_pos_left (b := m) eta0]
    simp only [rate]; grind
