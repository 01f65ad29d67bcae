/-! What each assumption on the sample losses says about the second moment of a difference of sample gradients. -/
section Samples

/-- The variance of a difference of sample gradients is at most `1 / batch` of what curvatures in [low, L] allow. -/
def Spread (law : Law K Ω) (sample : Ω → V → V) (gradient : V → V) (low L batch : K) : Prop :=
  ∀ x y, 𝔼[ξ ∼ law, norm2 (sample ξ x - sample ξ y)] ≤ norm2 (gradient x - gradient y) +
    ⟪gradient x - gradient y - low ⬝ (x - y), L ⬝ (x - y) - (gradient x - gradient y)⟫ / batch

variable {law : Law K Ω} {sample : Ω → V → V} {gradient : V → V}

theorem Unbiased.difference (h : Unbiased law sample gradient) (x y a : V) :
    𝔼[ξ ∼ law, ⟪sample ξ x - sample ξ y, a⟫] = ⟪gradient x - gradient y, a⟫ := by
  simp only [sub_dot, law.sub, h _ _]

theorem curvature_expanded (low L : K) (g z : V) :
    ⟪g - low ⬝ z, L ⬝ z - g⟫ = (low + L) * ⟪g, z⟫ + -1 * ⟪g, g⟫ + -(low * L) * ⟪z, z⟫ := by
  expand; rw [dot_comm z g]; grind

theorem Spread.of_curvature {low L : K} (unbiased : Unbiased law sample gradient)
    (h : ∀ ξ, Curvature low L (sample ξ)) : Spread law sample gradient low L 1 := fun x y => by
  have := law.nonneg fun ξ => h ξ x y
  simp only [curvature_expanded, law.add, law.scale, law.const, unbiased.difference] at this
  simp only [norm2, curvature_expanded]; grind

theorem Spread.of_mean_square {L : K}
    (h : ∀ x y, 𝔼[ξ ∼ law, norm2 (sample ξ x - sample ξ y)] ≤ L ^ 2 * norm2 (x - y)) :
    Spread law sample gradient (-L) L 1 := fun x y => by
  have := h x y
  simp only [norm2, curvature_expanded] at this ⊢; clear h; grind

theorem Spread.of_lipschitz {L : K} (h : ∀ ξ x y, norm2 (sample ξ x - sample ξ y) ≤ L ^ 2 * norm2 (x - y)) :
    Spread law sample gradient (-L) L 1 :=
  .of_mean_square fun x y => law.const (L ^ 2 * norm2 (x - y)) ▸ law.mono fun ξ => h ξ x y

theorem Unbiased.total (h : Unbiased law sample gradient) (n : Nat) (x a : V) :
    𝔼[ξs ∼ law.draws n, ⟪total sample x ξs, a⟫] = n * ⟪gradient x, a⟫ := by
  induction n with
  | zero => simp only [Law.draws, _root_.total, zero_dot, Semiring.natCast_zero, Semiring.zero_mul]
  | succ n ih =>
    simp only [Law.draws, _root_.total, add_dot, Law.add, Law.const, ih, h _ _, Semiring.natCast_succ]; grind

theorem Unbiased.average (h : Unbiased law sample gradient) {n : Nat} (some : 0 < n) :
    Unbiased (law.draws n) (average n sample) gradient := fun x a => by
  have := OrderedRing.pos_natCast_of_pos (R := K) n some
  simp only [_root_.average, scale_dot, Law.scale, h.total]; grind

/-- Variances of independent draws add. -/
theorem Unbiased.total_square (h : Unbiased law sample gradient) (n : Nat) (x y : V) :
    𝔼[ξs ∼ law.draws n, norm2 (_root_.total sample x ξs - _root_.total sample y ξs)] =
      n * 𝔼[ξ ∼ law, norm2 (sample ξ x - sample ξ y)] + n * (n - 1) * norm2 (gradient x - gradient y) := by
  induction n with
  | zero => simp only [Law.draws, _root_.total, Semiring.natCast_zero]; expand; grind
  | succ n ih =>
    have square (a b c d : V) : norm2 (a + c - (b + d)) = norm2 (a - b) + norm2 (c - d) + 2 * ⟪c - d, a - b⟫ := by
      expand; simp only [dot_comm]; grind
    have mean (a) : 𝔼[ξs ∼ law.draws n, ⟪_root_.total sample x ξs - _root_.total sample y ξs, a⟫] =
        n * ⟪a, gradient x - gradient y⟫ := by
      simp only [dot_comm a, sub_dot, Law.sub, h.total]; grind
    simp only [Law.draws, _root_.total, square, Law.add, Law.const, Law.scale, ih, mean, h.difference,
      Semiring.natCast_succ]
    simp only [norm2]; clear ih square mean; grind

theorem Spread.average {low L : K} (h : Spread law sample gradient low L 1) (unbiased : Unbiased law sample gradient)
    {n : Nat} (some : 0 < n) : Spread (law.draws n) (average n sample) gradient low L n := fun x y => by
  have positive := OrderedRing.pos_natCast_of_pos (R := K) n some
  have square (c : K) (a b : V) : norm2 (c ⬝ a - c ⬝ b) = c * c * norm2 (a - b) := by expand; grind
  simp only [_root_.average, square, Law.scale, unbiased.total_square]
  have bound := h x y
  generalize law.mean _ = second, norm2 (gradient x - gradient y) = first, InnerSpace.dot (V := V) _ _ = room at bound ⊢
  generalize (n : K) = size at *
  have := div_nonneg (OrderedAdd.sub_nonneg_iff.2 bound) (le_of_lt positive)
  have e : first + room / size - 1 / size * (1 / size) * (size * second + size * (size - 1) * first) =
      (first + room / 1 - second) / size := by clear square this bound; grind
  exact OrderedAdd.sub_nonneg_iff.1 (e ▸ this)

/-- All that a contraction needs of the samples. -/
structure Samples (law : Law K Ω) (sample : Ω → V → V) (gradient : V → V) (low L batch : K) : Prop where
  unbiased : Unbiased law sample gradient
  spread : Spread law sample gradient low L batch
  some : 1 ≤ batch

theorem Spread.single {low L : K} (h : Spread law sample gradient low L 1) (unbiased : Unbiased law sample gradient) :
    Samples law sample gradient low L 1 := ⟨unbiased, h, le_refl _⟩

theorem Spread.batch {low L batch : K} {n : Nat} (h : Spread law sample gradient low L 1)
    (unbiased : Unbiased law sample gradient) (whole : batch = n) (some : 1 ≤ batch) :
    Samples (law.draws n) (_root_.average n sample) gradient low L batch := by
  subst whole
  have : 0 < n := OrderedRing.le_of_natCast_le_natCast (R := K) 1 n (Semiring.natCast_one (α := K) ▸ some)
  exact ⟨unbiased.average this, h.average unbiased this, some⟩

end Samples
