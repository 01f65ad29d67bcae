/-! Multiplying out inner products. -/
section Products

export InnerSpace (zero_dot add_dot sub_dot neg_dot scale_dot)
theorem dot_zero (a : V) : ⟪a, 0⟫ = 0 := by rw [InnerSpace.comm, zero_dot]
theorem dot_add (a x y : V) : ⟪a, x + y⟫ = ⟪a, x⟫ + ⟪a, y⟫ := by simp only [InnerSpace.comm a, add_dot]
theorem dot_sub (a x y : V) : ⟪a, x - y⟫ = ⟪a, x⟫ - ⟪a, y⟫ := by simp only [InnerSpace.comm a, sub_dot]
theorem dot_neg (a x : V) : ⟪a, -x⟫ = -⟪a, x⟫ := by simp only [InnerSpace.comm a, neg_dot]
theorem dot_scale (a x : V) (c : K) : ⟪a, c ⬝ x⟫ = c * ⟪a, x⟫ := by simp only [InnerSpace.comm a, scale_dot]
theorem dot_comm (x y : V) : ⟪x, y⟫ = ⟪y, x⟫ := InnerSpace.comm x y

/-- Multiply out the inner products. -/
macro "expand" place:(Lean.Parser.Tactic.location)? : tactic =>
  `(tactic| simp only [norm2, zero_dot, add_dot, sub_dot, neg_dot, scale_dot, dot_zero, dot_add, dot_sub, dot_neg,
    dot_scale] $(place)?)

theorem dot_eq_zero {p : V} (h : ⟪p, p⟫ ≤ 0) (a : V) : ⟪p, a⟫ = 0 := by
  have flat := le_antisymm h (InnerSpace.nonneg p)
  apply Classical.byContradiction; intro ne
  have := InnerSpace.nonneg (a - ((⟪a, a⟫ + 1) / ⟪p, a⟫) ⬝ p)
  expand at this
  have cancel := Field.div_mul_cancel (x := ⟪a, a⟫ + 1) ne
  have length := InnerSpace.nonneg a
  rw [flat, dot_comm a p] at this
  generalize (⟪a, a⟫ + 1) / ⟪p, a⟫ = c at *
  have : 0 ≤ ⟪a, a⟫ - 2 * (c * ⟪p, a⟫) := by clear cancel; grind
  rw [cancel] at this
  grind

end Products
