/-! The hypothesis `Curvature` follows from the definitions of strong convexity and smoothness. -/
section Losses

/-- If f lies between its tangent plus low‖w‖²/2 and its tangent plus high‖w‖²/2, its gradient obeys `Curvature`. -/
theorem Curvature.of_function {low high : K} {f : V → K} {grad : V → V} (order : low ≤ high)
    (convex : ∀ x y, f x + ⟪grad x, y - x⟫ + low / 2 * norm2 (y - x) ≤ f y)
    (smooth : ∀ x y, f y ≤ f x + ⟪grad x, y - x⟫ + high / 2 * norm2 (y - x)) : Curvature low high grad := fun x y => by
  have bound (w : V) : 2 * ⟪grad x - grad y - low ⬝ (x - y), w⟫ - ⟪grad x - grad y - low ⬝ (x - y), x - y⟫ ≤
      (high - low) * ⟪w, w⟫ := by
    have first := le_trans (convex y (x - w)) (smooth x (x - w))
    have second := le_trans (convex x (y + w)) (smooth y (y + w))
    clear convex smooth
    expand at first second ⊢; simp only [dot_comm w, dot_comm y x] at first second ⊢; grind
  clear convex smooth
  generalize grad x - grad y = g, x - y = z at *
  have goal : ⟪g - low ⬝ z, high ⬝ z - g⟫ = (high - low) * ⟪g - low ⬝ z, z⟫ - ⟪g - low ⬝ z, g - low ⬝ z⟫ := by
    clear bound; expand; grind
  rw [goal]; clear goal
  generalize g - low ⬝ z = p at *
  by_cases flat : high = low
  · have first := bound 0
    have second := bound (z + p)
    clear bound; subst flat; expand at first second; grind
  · have ⟨c, inverse⟩ : ∃ c, (high - low) * c = 1 := ⟨(high - low)⁻¹, by clear bound; grind⟩
    have scaled := mul_le_mul_of_nonneg_left (bound (c ⬝ p)) (OrderedAdd.sub_nonneg_iff.2 order)
    have once := congrArg (· * ⟪p, p⟫) inverse
    have twice := congrArg ((high - low) * c * ·) once
    clear bound inverse; expand at scaled; grind

end Losses
