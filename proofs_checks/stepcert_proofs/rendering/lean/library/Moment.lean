/-! The family `sgd-moment`: the squared distance of one run of SGD from the optimum. -/
section Moment

/-- What rate and offset leave to spare at curvature h, as a quadratic form in (r, 1). -/
def momentSlack {α : Type} [Add α] [Sub α] [Mul α] [Div α] [OfNat α 0] [OfNat α 1] [OfNat α 2]
    (eta C S d rate offset h : α) : Matrix α :=
  symmetric [[rate - (1 - eta * h) * (1 - eta * h) - eta * eta * d * C],
    [0 - eta * eta * d * C / 2, offset - eta * eta * d * S]]

/-- Assumptions 3.3 and 3.4 of the paper. -/
structure NoisyGradient (law : Law K Ω) (sample : Ω → V → V) (gradient : V → V) (optimum : V) (m L C S d : K) : Prop where
  dimension : ∃ n : Nat, d = n ∧ HasDimension V n
  unbiased : Unbiased law sample gradient
  curvature : Curvature m L gradient
  stationary : gradient optimum = 0
  noise : ∀ x, ∃ r, 0 ≤ r ∧ r ^ 2 = norm2 (x - optimum) ∧
    CovarianceAtMost law (fun ξ => sample ξ x - gradient x) (S + C * r + C * r ^ 2)

/-- The bound for one step, and for t steps. -/
def StaysBounded (law : Law K Ω) (step : Ω → State → State) (size : State → K) (rate offset : K) : Prop :=
  (∀ x, 𝔼[ξ ∼ law, size (step ξ x)] ≤ rate * size x + offset) ∧
  ∀ (t : Nat) x, 𝔼[ξs ∼ law.draws t, size (run step x ξs)] ≤ rate ^ t * size x + offset * sum t fun k => rate ^ k

theorem StaysBounded.of_step {law : Law K Ω} {step : Ω → State → State} {size : State → K} {rate offset : K}
    (h0 : 0 ≤ rate) (h : ∀ u, 𝔼[ξ ∼ law, size (step ξ u)] ≤ rate * size u + offset) :
    StaysBounded law step size rate offset := ⟨h, unroll h0 h⟩

/-- A trace is at most the dimension times the norm. -/
theorem CovarianceAtMost.trace {law : Law K Ω} {noise : Ω → V} {bound : K} {n : Nat}
    (h : CovarianceAtMost law noise bound) : HasDimension V n → 𝔼[ξ ∼ law, norm2 (noise ξ)] ≤ n * bound
  | ⟨e, unit, parseval⟩ => by
    simp only [parseval]
    rw [law.linear.sum, ← sum_const]
    exact sum_mono fun i hi => by simpa only [unit i hi, Semiring.mul_one] using h (e i)

section
variable {law : Law K Ω} {sample : Ω → V → V} {gradient : V → V} {optimum : V} {eta m L C S d rate offset : K}
  (h : NoisyGradient law sample gradient optimum m L C S d)
include h

theorem NoisyGradient.step
    (scalar : ∀ r, 0 ≤ r → ∀ c, c = m ∨ c = L →
      (1 - eta * c) ^ 2 * r ^ 2 + eta ^ 2 * d * (S + C * r + C * r ^ 2) ≤ rate * r ^ 2 + offset) (x : V) :
    𝔼[ξ ∼ law, norm2 (x - eta ⬝ sample ξ x - optimum)] ≤ rate * norm2 (x - optimum) + offset := by
  have ⟨n, whole, basis⟩ := h.dimension
  have ⟨r, r0, hr, noise⟩ := h.noise x
  have noise := mul_le_mul_of_nonneg_left (whole ▸ noise.trace basis) (square_nonneg eta)
  have parts (ξ) : norm2 (x - eta ⬝ sample ξ x - optimum) = norm2 (x - optimum - eta ⬝ (gradient x - 0))
      + -(2 * eta) * ⟪sample ξ x - gradient x, x - optimum - eta ⬝ gradient x⟫
      + eta * eta * norm2 (sample ξ x - gradient x) := by
    clear noise scalar hr; expand; simp only [dot_comm]; grind
  have centred (a) : 𝔼[ξ ∼ law, ⟪sample ξ x - gradient x, a⟫] = 0 := by
    simp only [sub_dot, law.sub, law.const, h.unbiased _ _, AddCommGroup.sub_self]
  simp only [parts, law.add, law.scale, law.const, centred]
  have interpolation := h.stationary ▸ h.curvature x optimum
  generalize law.mean _ = variance at noise ⊢
  generalize gradient x - 0 = g, x - optimum = z at interpolation hr ⊢
  have ⟨X, Y, hX, hY, whole, acts⟩ := split_curvature interpolation
  have square := mul_le_mul_of_nonneg_left (split_square interpolation (whole ..) (acts _)) (square_nonneg eta)
  have drift : norm2 (z - eta ⬝ g) ≤ (1 - eta * m) ^ 2 * X z z + (1 - eta * L) ^ 2 * Y z z := by
    expand; rw [dot_comm z g, acts z, whole z z]; clear scalar parts centred whole acts hr; grind
  have atm := scalar r r0 m (.inl rfl)
  have atL := scalar r r0 L (.inr rfl)
  rw [norm2, whole] at hr
  rw [show norm2 z = _ from whole z z]
  rw [hr] at atm atL noise
  clear scalar parts centred whole acts hr square interpolation
  rcases le_total (a := (1 - eta * m) ^ 2) (b := (1 - eta * L) ^ 2) with larger | larger
  · have := mul_le_mul_of_nonneg_left larger (hX.nonneg z); grind
  · have := mul_le_mul_of_nonneg_left larger (hY.nonneg z); grind

theorem moment_at_rate (hC : 0 ≤ C)
    (minors : ∀ x ∈ principalMinors 2 (momentSlack eta C S d rate offset m) ++
      principalMinors 2 (momentSlack eta C S d rate offset L), 0 ≤ x) :
    StaysBounded law (fun ξ x => x - eta ⬝ sample ξ x) (fun x => norm2 (x - optimum)) rate offset := by
  have semidefinite (c) (hc : c = m ∨ c = L) : Semidefinite 2 (momentSlack eta C S d rate offset c) :=
    have ⟨atm, atL⟩ := List.forall_mem_append.1 minors
    semidefinite_of_minors (symmetric_comm _) (by decide) (hc.elim (· ▸ atm) (· ▸ atL))
  clear minors
  have one := h.step (eta := eta) (rate := rate) (offset := offset) fun r _ c hc => by
    have := (semidefinite c hc).pair_nonneg (symmetric_comm _) (Gram.outer 2 (vector [r, 1]))
    simp [pair, sum, momentSlack, symmetric, matrix, vector] at this
    clear semidefinite hc; grind
  refine StaysBounded.of_step ?_ one
  have ⟨n, whole, _⟩ := h.dimension
  have corner : 0 ≤ rate - (1 - eta * m) * (1 - eta * m) - eta * eta * d * C := (semidefinite m (.inl rfl)).1
  have := mul_nonneg (mul_nonneg (square_nonneg eta) (whole ▸ OrderedRing.natCast_nonneg : 0 ≤ d)) hC
  have := square_nonneg (1 - eta * m)
  clear semidefinite one whole; grind

theorem moment_at_some_rate
    (minors : ∀ x ∈ leadingMinors 1 (momentSlack eta C S d 1 0 m) ++ leadingMinors 1 (momentSlack eta C S d 1 0 L), 0 < x) :
    ∃ rate offset, 0 ≤ rate ∧ rate < 1 ∧
      StaysBounded law (fun ξ x => x - eta ⬝ sample ξ x) (fun x => norm2 (x - optimum)) rate offset := by
  let room (c : K) := 1 - (1 - eta * c) * (1 - eta * c) - eta * eta * d * C
  have ⟨atm, atL⟩ := List.forall_mem_append.1 minors
  have hm : 0 < room m := (definite_of_minors (symmetric_comm _) (by decide) atm).1
  have hL : 0 < room L := (definite_of_minors (symmetric_comm _) (by decide) atL).1
  clear minors atm atL
  have ⟨ε, ε0, ε1, below⟩ : ∃ ε, 0 < ε ∧ ε ≤ 1 ∧ ∀ c, c = m ∨ c = L → 2 * ε ≤ room c := by
    clear_value room
    exact ⟨min 1 (min (room m) (room L)) / 2, by grind [min_def], by grind [min_def], by grind [min_def]⟩
  have ⟨k, hk⟩ : ∃ k, eta * eta * d * C = 2 * ε * k := ⟨eta * eta * d * C / (2 * ε), by clear below hm hL; grind⟩
  clear hm hL
  refine ⟨1 - ε, eta * eta * d * S + ε * k * k, by grind, by grind, .of_step (by grind) (h.step fun r _ c hc => ?_)⟩
  have := mul_le_mul_of_nonneg_left (below c hc) (square_nonneg r)
  have := mul_nonneg (le_of_lt ε0) (square_nonneg (r - k))
  have linear := congrArg (· * r) hk
  simp only [room] at *
  clear below hc hk; grind
end

end Moment
