/-! The split of the inner product into a part of curvature m and a part of curvature L. -/
section Forms

/-- A positive semidefinite symmetric bilinear form. -/
structure Form (X : V → V → K) : Prop where
  comm : ∀ x y, X x y = X y x
  nonneg : ∀ x, 0 ≤ X x x
  zero : ∀ a, X 0 a = 0
  add : ∀ x y a, X (x + y) a = X x a + X y a
  scale : ∀ c x a, X (c ⬝ x) a = c * X x a

theorem Form.dot : Form fun x y : V => ⟪x, y⟫ := ⟨dot_comm, InnerSpace.nonneg, zero_dot, add_dot, scale_dot⟩

def combination (n : Nat) (c : Nat → K) (u : Nat → V) : V := sum n fun i => c i ⬝ u i

section
variable {X : V → V → K} (h : Form X)
include h

theorem Form.left (n c u a) : X (combination n c u) a = sum n fun i => c i * X (u i) a := by
  unfold combination
  induction n generalizing c u <;> simp only [sum, h.zero, h.add, h.scale, *]

theorem Form.both (n c d u) :
    X (combination n c u) (combination n d u) = pair n (fun i j => c i * d j) fun i j => X (u i) (u j) := by
  rw [h.left]
  refine sum_congr fun i _ => ?_
  rw [h.comm, h.left, ← sum_scale]
  simp only [h.comm (u i), Semiring.mul_assoc]

theorem Form.gram (n) (u : Nat → V) : Gram n fun i j => X (u i) (u j) :=
  ⟨fun _ _ => h.comm .., fun v => h.both n v v u ▸ h.nonneg _⟩
end

theorem combination_sub (n) (c : Nat → K) (u v : Nat → V) :
    combination n c u - combination n c v = combination n c fun i => u i - v i :=
  InnerSpace.ext _ _ fun a => by
    simp only [sub_dot, Form.dot.left]
    rw [AddCommGroup.sub_eq_iff, ← sum_add]
    exact sum_congr (by grind)

/-- If g is a difference of gradients across z, then g acts as m on one part of z and as L on the other. -/
theorem split_curvature {m L : K} {g z : V} (h : 0 ≤ ⟪g - m ⬝ z, L ⬝ z - g⟫) :
    ∃ X Y : V → V → K, Form X ∧ Form Y ∧ (∀ a b, ⟪a, b⟫ = X a b + Y a b) ∧ ∀ a, ⟪g, a⟫ = m * X z a + L * Y z a := by
  have ⟨p, hp⟩ : ∃ p, p = g - m ⬝ z := ⟨_, rfl⟩
  have hg (a) : ⟪g, a⟫ = ⟪p, a⟫ + m * ⟪z, a⟫ := by rw [hp]; expand; grind
  have long : ⟪p, p⟫ ≤ (L - m) * ⟪p, z⟫ := by
    rw [← hp, dot_sub, dot_scale, dot_comm p g, hg, dot_comm z] at h; clear hg hp; grind
  clear h hp
  have ⟨k, k0, k1, hk⟩ : ∃ k : K, 0 ≤ k ∧ k * ⟪p, p⟫ ≤ 1 ∧ ∀ a, k * ((L - m) * ⟪p, z⟫) * ⟪p, a⟫ = ⟪p, a⟫ := by
    by_cases flat : ⟪p, p⟫ ≤ 0
    · exact ⟨0, le_refl _, by grind, fun a => by rw [dot_eq_zero flat a, Semiring.mul_zero]⟩
    · have positive := Preorder.lt_of_lt_of_le (LinearOrder.lt_of_not_le flat) long
      have k0 := Field.IsOrdered.inv_nonneg_iff.2 (le_of_lt positive)
      have one := Field.inv_mul_cancel (Preorder.ne_of_gt positive)
      exact ⟨_, k0, one ▸ mul_le_mul_of_nonneg_left long k0, fun a => by rw [one, Semiring.one_mul]⟩
  have Y0 (a) : 0 ≤ k * (⟪p, a⟫ * ⟪p, a⟫) := mul_nonneg k0 (square_nonneg _)
  refine ⟨fun a b => ⟪a, b⟫ - k * (⟪p, a⟫ * ⟪p, b⟫), fun a b => k * (⟪p, a⟫ * ⟪p, b⟫),
    ⟨fun a b => by rw [dot_comm a, CommSemiring.mul_comm ⟪p, a⟫], fun a => ?_, ?_, ?_, ?_⟩,
    ⟨fun a b => by rw [CommSemiring.mul_comm ⟪p, a⟫], Y0, ?_, ?_, ?_⟩, by grind, fun a => ?_⟩
  · have square := InnerSpace.nonneg (a - (k * ⟪p, a⟫) ⬝ p)
    have := mul_le_mul_of_nonneg_left k1 (Y0 a)
    expand at square; rw [dot_comm a p] at square; clear hg hk Y0; grind
  rotate_right
  · have := hk a; rw [hg]; clear hg hk Y0; grind
  all_goals intros; expand; clear hg hk Y0; grind

/-- The squared length of g, from the split alone. -/
theorem split_square {X Y : V → V → K} {m L : K} {g z : V} (h : 0 ≤ ⟪g - m ⬝ z, L ⬝ z - g⟫)
    (whole : ⟪z, z⟫ = X z z + Y z z) (acts : ⟪g, z⟫ = m * X z z + L * Y z z) :
    ⟪g, g⟫ ≤ m * m * X z z + L * L * Y z z := by
  expand at h; rw [dot_comm z g, acts, whole] at h; grind

end Forms
