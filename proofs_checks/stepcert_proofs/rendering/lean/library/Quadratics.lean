/-! The hypotheses of the three families can be met: a space of each dimension, every finite law, and noisy losses. -/
section Quadratics

/-- The law that gives the outcome i < n the probability `weight i`. -/
def Law.finite (n : Nat) (weight : Nat → K) (nonneg : ∀ i < n, 0 ≤ weight i) (one : sum n weight = 1) : Law K Nat where
  mean f := sum n fun i => f i * weight i
  add f g := by simp only [Semiring.right_distrib, sum_add]
  scale a f := by simp only [Semiring.mul_assoc, sum_scale]
  const a := by rw [sum_scale, one, Semiring.mul_one]
  mono h := sum_mono fun i hi => OrderedRing.mul_le_mul_of_nonneg_right (h i) (nonneg i hi)

theorem coin {p : K} (low : 0 ≤ p) (high : p ≤ 1) : ∃ law : Law K Nat, ∀ f, law.mean f = p * f 0 + (1 - p) * f 1 :=
  ⟨.finite 2 (fun i => if i = 0 then p else 1 - p) (by grind) (by simp only [sum]; grind),
    fun f => by simp only [Law.finite, sum]; grind⟩

/-- Kⁿ. -/
@[ext] structure Point (K : Type) [OrderedField K] (n : Nat) where
  get : Nat → K
  beyond : ∀ i, n ≤ i → get i = 0

def Point.axis (n k : Nat) : Point K n := ⟨fun i => if i = k ∧ k < n then 1 else 0, by grind⟩

theorem Point.sum_axis {n k} (h : k < n) (x : Point K n) : sum n (fun i => x.get i * (axis n k : Point K n).get i) = x.get k := by
  simp only [axis, h, and_true, CommSemiring.mul_comm (x.get _), sum_single h]

instance {n} : InnerSpace K (Point K n) where
  zero := ⟨fun _ => 0, fun _ _ => rfl⟩
  add x y := ⟨fun i => x.get i + y.get i, by grind [x.beyond, y.beyond]⟩
  sub x y := ⟨fun i => x.get i - y.get i, by grind [x.beyond, y.beyond]⟩
  neg x := ⟨fun i => -x.get i, by grind [x.beyond]⟩
  scale c x := ⟨fun i => c * x.get i, by grind [x.beyond]⟩
  dot x y := sum n fun i => x.get i * y.get i
  comm x y := by simp only [CommSemiring.mul_comm]
  nonneg x := (sum_linear (K := K) n).zero ▸ sum_mono fun _ _ => square_nonneg _
  ext x y h := Point.ext <| funext fun i => (Nat.lt_or_ge i n).elim
    (fun hi => by simpa only [Point.sum_axis hi] using h (.axis n i)) fun hi => by rw [x.beyond i hi, y.beyond i hi]
  zero_dot a := (sum_congr fun _ _ => Semiring.zero_mul _).trans (sum_linear n).zero
  add_dot x y a := (sum_congr fun _ _ => Semiring.right_distrib ..).trans (sum_add ..)
  sub_dot x y a := by
    rw [eq_comm, AddCommGroup.sub_eq_iff, ← sum_add]
    exact sum_congr fun i _ => show _ = (x.get i - y.get i) * _ + _ by grind
  neg_dot x a := by
    rw [Ring.neg_eq_neg_one_mul (sum ..), ← sum_scale]
    exact sum_congr fun i _ => show -x.get i * _ = _ by grind
  scale_dot c x a := (sum_congr fun _ _ => Semiring.mul_assoc ..).trans (sum_scale ..)

theorem Point.dimension (n) : HasDimension (Point K n) n :=
  ⟨axis n, fun i hi => (sum_axis hi _).trans (if_pos ⟨rfl, hi⟩), fun x => sum_congr fun i hi =>
    ((congrArg (· ^ 2) (sum_axis hi x)).trans (Semiring.pow_two _)).symm⟩

/-- The gradient of h‖x‖²/2. -/
theorem Curvature.quadratic {low h high : K} (above : low ≤ h) (below : h ≤ high) :
    Curvature low high fun x : V => h ⬝ x := fun x y => by
  have := mul_nonneg (mul_nonneg (OrderedAdd.sub_nonneg_iff.2 above) (OrderedAdd.sub_nonneg_iff.2 below)) (InnerSpace.nonneg (x - y))
  refine le_of_le_of_eq this ?_
  clear this; expand; grind

/-- Quadratic sample losses of curvature L or `low`, with mean m, meet each assumption of `sgd-contraction`. -/
theorem random_quadratic {low m L : K} (above : low ≤ m) (below : m ≤ L) :
    ∃ (law : Law K Nat) (h : Nat → K), (∀ ξ, h ξ = L ∨ h ξ = low) ∧ law.mean h = m ∧
      Unbiased law (fun ξ (x : V) => h ξ ⬝ x) (m ⬝ ·) ∧ Curvature m L (fun x : V => m ⬝ x) ∧
      ∀ ξ, Curvature low L fun x : V => h ξ ⬝ x := by
  have ⟨law, mean⟩ := coin (p := (m - low) / (L - low)) (div_nonneg (by grind) (by grind))
    (by have := div_nonneg (a := L - m) (b := L - low) (by grind) (by grind); grind)
  have average : law.mean (fun ξ => if ξ = 0 then L else low) = m := by rw [mean]; clear mean; grind
  clear mean
  refine ⟨law, _, by grind, average, fun x a => ?_, .quadratic (le_refl _) below, fun ξ => .quadratic (by grind) (by grind)⟩
  simp only [scale_dot, CommSemiring.mul_comm _ ⟪x, a⟫, law.scale, average]

/-- On the line, the gradient m·x ± s meets the assumptions of `sgd-moment`. -/
theorem noisy_quadratic {m L C : K} (s : K) (below : m ≤ L) (growth : 0 ≤ C) : ∃ law : Law K Nat,
    NoisyGradient law (fun ξ (x : Point K 1) => m ⬝ x + (if ξ = 0 then s else -s) ⬝ .axis 1 0) (m ⬝ ·) 0 m L C (s ^ 2) 1 := by
  have ⟨law, mean⟩ := coin (K := K) (p := 1 / 2) (by grind) (by grind)
  have line (x : Point K 1) : norm2 x = ⟪.axis 1 0, x⟫ ^ 2 := by
    simp only [norm2, InnerSpace.dot, sum, Point.axis]; clear mean; grind
  refine ⟨law, ⟨1, Semiring.natCast_one.symm, Point.dimension 1⟩, fun x a => ?_, .quadratic (le_refl _) below,
    InnerSpace.ext _ _ fun a => ?_, fun x => ?_⟩
  · rw [mean]; expand; clear mean line; grind
  · expand; clear mean line; grind
  · rw [line]; generalize ⟪.axis 1 0, x - 0⟫ = z
    have ⟨r0, square⟩ : 0 ≤ abs z ∧ abs z ^ 2 = z ^ 2 := by clear mean line; grind [abs, max_def]
    refine ⟨abs z, r0, square, fun a => ?_⟩
    have := mul_nonneg (mul_nonneg growth (add_nonneg r0 (square_nonneg (abs z)))) (square_nonneg ⟪.axis 1 0, a⟫)
    rw [mean, line]; expand; clear mean line square; grind

end Quadratics
