/-! The family `sgd-contraction`: two runs of u₊ = A u + b · grad(c · u), in the distance Σ Pᵢⱼ ⟪uᵢ, uⱼ⟫. -/
section Contraction

structure Method (α : Type) where
  n : Nat
  A : Matrix α
  b : Nat → α
  c : Nat → α
  P : Matrix α

/-- From the rows of A, and those of P up to its diagonal. -/
def Method.of {α : Type} [OfNat α 0] (A : List (List α)) (b c : List α) (P : List (List α)) : Method α :=
  ⟨A.length, matrix A, vector b, vector c, symmetric P⟩

/-- What the rate leaves to spare on a quadratic of mean curvature h and of the largest variance. -/
def Method.slack {α : Type} [Add α] [Sub α] [Mul α] [Div α] [OfNat α 0] (M : Method α) (low L batch rate h : α) :
    Matrix α := fun k l =>
  rate * M.P k l - pair M.n M.P (fun i j => (M.A i k + h * M.b i * M.c k) * (M.A j l + h * M.b j * M.c l))
    - pair M.n M.P (fun i j => M.b i * M.b j) / batch * ((h - low) * (L - h)) * (M.c k * M.c l)

/-- The update and the distance of a claim are those of the method, with `part` as the state vectors. -/
structure Method.Describes (M : Method K) (part : State → Nat → V) (update : (V → V) → State → State)
    (distance : State → State → K) : Prop where
  symm : Symmetric M.P
  step : ∀ grad u g, (∀ x, (∀ a, ⟪x, a⟫ = sum M.n fun j => M.c j * ⟪part u j, a⟫) → grad x = g) →
    ∀ a, ∀ i < M.n, ⟪part (update grad u) i, a⟫ = sum M.n (fun j => M.A i j * ⟪part u j, a⟫) + M.b i * ⟪g, a⟫
  size : ∀ u v, distance u v = pair M.n M.P fun i j => ⟪part u i - part v i, part u j - part v j⟫
  ext : ∀ u v, (∀ i < M.n, part u i = part v i) → u = v

/-- Write out the sums and entries of a method of known size. -/
macro "write_out" place:(Lean.Parser.Tactic.location)? : tactic =>
  `(tactic| simp only [Method.of, symmetric, matrix, vector, pair, sum, List.length, List.getD_cons_zero, List.getD_cons_succ,
    Nat.forall_lt_succ_right, Nat.not_lt_zero, false_implies, implies_true, true_and, Nat.zero_add, Nat.reduceAdd,
    Nat.max_def, Nat.min_def, Nat.reduceLeDiff, Nat.le_refl, Nat.zero_le, Nat.le_zero_eq, Nat.reduceEqDiff, ↓reduceIte] $(place)?)

variable {M : Method K} {low m L batch rate : K} {law : Law K Ω} {sample : Ω → V → V} {gradient : V → V}

theorem Method.slack_symmetric (hP : Symmetric M.P) (h : K) : Symmetric (M.slack low L batch rate h) := fun k l => by
  have swap (G : Matrix K) : pair M.n M.P G = pair M.n M.P fun i j => G j i := by
    rw [pair, (sum_linear _).sum]; simp only [pair, hP _ _]
  simp only [slack]
  rw [swap, hP k l, CommSemiring.mul_comm (M.c k)]
  simp only [CommSemiring.mul_comm (M.A _ k + _)]

/-- The slack matrix, read through a form. -/
theorem Method.pair_slack {X : V → V → K} (hX : Form X) (u : Nat → V) (h : K) :
    let z := combination M.n M.c u
    let w i := combination M.n (M.A i) u
    pair M.n (M.slack low L batch rate h) (fun k l => X (u k) (u l)) =
      rate * pair M.n M.P (fun i j => X (u i) (u j))
      - pair M.n M.P (fun i j => X (w i) (w j) + h * (M.b i * X z (w j) + M.b j * X z (w i)) + h * h * X z z * (M.b i * M.b j))
      - pair M.n M.P (fun i j => M.b i * M.b j) / batch * ((h - low) * (L - h)) * X z z := by
  intro z w
  let G : Matrix K := fun k l => X (u k) (u l)
  let N (i k : Nat) := M.A i k + h * M.b i * M.c k
  have row (i a) : X (combination M.n (N i) u) a = X (w i) a + h * M.b i * X z a := by
    simp only [w, z, hX.left, ← sum_scale, ← sum_add, N, Semiring.right_distrib, Semiring.mul_assoc]
  have entry (i j) : pair M.n G (fun k l => N i k * N j l) =
      X (w i) (w j) + h * (M.b i * X z (w j) + M.b j * X z (w i)) + h * h * X z z * (M.b i * M.b j) := by
    rw [pair_comm, ← hX.both, row, hX.comm (w i), hX.comm z, row, row, hX.comm (w j), hX.comm (w j)]; clear row; grind
  have swap := (pair_linear M.n G).pair M.n M.P fun x i j => N i x.1 * N j x.2
  simp only [entry] at swap
  rw [pair_comm, pair_combine M.n G rate (-1) (-(pair M.n M.P (fun i j => M.b i * M.b j) / batch * ((h - low) * (L - h))))
    M.P (fun k l => pair M.n M.P fun i j => N i k * N j l) (fun k l => M.c k * M.c l)
    (by clear row entry swap; simp only [slack, N]; grind), swap, pair_comm _ G, pair_comm _ G, ← hX.both]
  clear row entry swap; simp only [G, z]; grind

/-- The expected distance after a step, given the mean g and the second moment of the gradient difference G. -/
theorem mean_distance {G : Ω → V} {g : V} (mean : ∀ a, 𝔼[ξ ∼ law, ⟪G ξ, a⟫] = ⟪g, a⟫) (w : Nat → V) :
    𝔼[ξ ∼ law, pair M.n M.P fun i j => ⟪w i + M.b i ⬝ G ξ, w j + M.b j ⬝ G ξ⟫] =
      pair M.n M.P fun i j =>
        ⟪w i, w j⟫ + M.b i * ⟪g, w j⟫ + M.b j * ⟪g, w i⟫ + M.b i * M.b j * 𝔼[ξ ∼ law, norm2 (G ξ)] := by
  rw [law.linear.pair]
  congr; funext i j
  expand
  simp only [dot_comm (w i) (G _), law.add, law.scale, law.const, mean]; clear mean; grind

variable {part : State → Nat → V} {update : (V → V) → State → State} {distance : State → State → K}

theorem Method.Describes.difference (h : M.Describes part update distance) (grad : V → V) (u v : State) (i) (hi : i < M.n) :
    part (update grad u) i - part (update grad v) i = combination M.n (M.A i) (fun j => part u j - part v j) +
      M.b i ⬝ (grad (combination M.n M.c (part u)) - grad (combination M.n M.c (part v))) :=
  InnerSpace.ext _ _ fun a => by
    have step (u) := h.step grad u (grad (combination M.n M.c (part u)))
      (fun x hx => congrArg grad (InnerSpace.ext _ _ fun a => by rw [hx, Form.dot.left])) a i hi
    rw [← combination_sub]; expand; simp only [step, Form.dot.left]; clear step; grind

/-- The whole reduction: what the rate leaves to spare is at least the two slack matrices, read through the split. -/
theorem Method.Describes.spare (h : M.Describes part update distance) (hP : Definite M.n M.P)
    (unbiased : Unbiased law sample gradient) (curvature : Curvature m L gradient)
    (spread : Spread law sample gradient low L batch) (some : 1 ≤ batch) (u v : State) :
    ∃ X Y, Gram M.n X ∧ Gram M.n Y ∧ distance u v = pair M.n M.P X + pair M.n M.P Y ∧
      pair M.n (M.slack low L batch rate m) X + pair M.n (M.slack low L batch rate L) Y ≤
        rate * distance u v - 𝔼[ξ ∼ law, distance (update (sample ξ) u) (update (sample ξ) v)] := by
  let d j := part u j - part v j
  let w i := combination M.n (M.A i) d
  let x := combination M.n M.c (part u)
  let y := combination M.n M.c (part v)
  have hz : x - y = combination M.n M.c d := combination_sub ..
  have next (ξ) : distance (update (sample ξ) u) (update (sample ξ) v) = pair M.n M.P fun i j =>
      ⟪w i + M.b i ⬝ (sample ξ x - sample ξ y), w j + M.b j ⬝ (sample ξ x - sample ξ y)⟫ :=
    (h.size ..).trans <| sum_congr fun i hi => sum_congr fun j hj => by
      simp only [h.difference _ _ _ _ hi, h.difference _ _ _ _ hj]; rfl
  simp only [next]
  rw [mean_distance (unbiased.difference x y), h.size]
  have interpolation := curvature x y
  have second := spread x y
  rw [curvature_expanded] at second
  rw [hz] at interpolation second
  generalize law.mean _ = s, gradient x - gradient y = g at *
  have ⟨X, Y, hX, hY, whole, acts⟩ := split_curvature interpolation
  have before : pair M.n M.P (fun i j => ⟪d i, d j⟫) =
      pair M.n M.P (fun i j => X (d i) (d j)) + pair M.n M.P fun i j => Y (d i) (d j) := by
    simp only [whole, pair, Semiring.left_distrib, sum_add]
  refine ⟨_, _, hX.gram _ d, hY.gram _ d, before, ?_⟩
  have weight : 0 ≤ pair M.n M.P fun i j => M.b i * M.b j :=
    hP.semidefinite.pair_nonneg h.symm (Gram.outer ..)
  have square := split_square interpolation (whole ..) (acts _)
  rw [before, pair_slack hX, pair_slack hY]
  generalize combination M.n M.c d = z at *
  rw [acts z, whole z z, norm2] at second
  let along (X : V → V → K) (h : K) : Matrix K := fun i j =>
    X (w i) (w j) + h * (M.b i * X z (w j) + M.b j * X z (w i)) + h * h * X z z * (M.b i * M.b j)
  conv => rhs; rhs; rw [pair_combine M.n M.P 1 1 (s - m * m * X z z - L * L * Y z z) (along X m) (along Y L)
    (fun i j => M.b i * M.b j) (fun i j => by rw [acts, acts, whole]; simp only [along]; clear whole acts next; grind)]
  have share : 0 ≤ (batch - 1) / batch := div_nonneg (by grind) (by grind)
  have one : (batch - 1) / batch = 1 - batch⁻¹ := by clear whole acts next before second; grind
  have first := mul_nonneg weight (mul_nonneg (one ▸ share) (OrderedAdd.sub_nonneg_iff.2 square))
  have second := mul_nonneg weight (OrderedAdd.sub_nonneg_iff.2 second)
  refine OrderedAdd.sub_nonneg_iff.1 (le_of_le_of_eq (add_nonneg first second) ?_)
  simp only [along, w, Field.div_eq_mul_inv]
  generalize batch⁻¹ = inverse
  clear whole acts next before one share first second; grind

theorem Method.Describes.separates (h : M.Describes part update distance) (hP : Definite M.n M.P) :
    Separates distance := by
  refine ⟨fun u v => h.size u v ▸ hP.semidefinite.pair_nonneg h.symm (Form.dot.gram ..),
    fun u v zero => h.ext u v fun k hk => InnerSpace.ext _ _ fun a => ?_⟩
  let e (i : Nat) : K := if i = k then 1 else 0
  have ⟨ε, positive, _, bound⟩ := hP.dominates h.symm (Gram.outer M.n e).symm
  have := bound _ (Form.dot.gram _ fun i => part u i - part v i)
  rw [← h.size, zero, ← Form.dot.both, ← Semiring.mul_zero ε,
    Field.IsOrdered.mul_le_mul_iff_of_pos_left positive] at this
  have := dot_eq_zero this a
  rw [Form.dot.left, sum_single hk, sub_dot] at this
  exact AddCommGroup.sub_eq_zero_iff.1 this

section
variable (h : M.Describes part update distance) (small : M.n ≤ 4) (unbiased : Unbiased law sample gradient)
  (curvature : Curvature m L gradient) (spread : Spread law sample gradient low L batch) (some : 1 ≤ batch)
  (hP : ∀ x ∈ leadingMinors M.n M.P, 0 < x)
include h small unbiased curvature spread some hP

theorem contraction_at_rate
    (minors : ∀ x ∈ principalMinors M.n (M.slack low L batch rate m) ++ principalMinors M.n (M.slack low L batch rate L), 0 ≤ x) :
    Separates distance ∧ Contracts law (fun ξ => update (sample ξ)) distance rate := by
  have hP := definite_of_minors h.symm small hP
  have ⟨atm, atL⟩ := List.forall_mem_append.1 minors
  have symm := M.slack_symmetric (low := low) (L := L) (batch := batch) (rate := rate) h.symm
  suffices one : _ from ⟨h.separates hP, one, unroll_pair (h.separates hP).1 one⟩
  intro u v
  have ⟨X, Y, hX, hY, _, spare⟩ := h.spare (rate := rate) hP unbiased curvature spread some u v
  exact OrderedAdd.sub_nonneg_iff.1 <| le_trans (add_nonneg
    ((semidefinite_of_minors (symm m) small atm).pair_nonneg (symm m) hX)
    ((semidefinite_of_minors (symm L) small atL).pair_nonneg (symm L) hY)) spare

theorem contraction_at_some_rate
    (minors : ∀ x ∈ leadingMinors M.n (M.slack low L batch 1 m) ++ leadingMinors M.n (M.slack low L batch 1 L), 0 < x) :
    Separates distance ∧ ∃ rate, 0 ≤ rate ∧ rate < 1 ∧ Contracts law (fun ξ => update (sample ξ)) distance rate := by
  have hP := definite_of_minors h.symm small hP
  have ⟨atm, atL⟩ := List.forall_mem_append.1 minors
  have symm := M.slack_symmetric (low := low) (L := L) (batch := batch) (rate := 1) h.symm
  have ⟨δ, δ0, δ1, hδ⟩ := (definite_of_minors (symm m) small atm).dominates (symm m) h.symm
  have ⟨ε, ε0, ε1, hε⟩ := (definite_of_minors (symm L) small atL).dominates (symm L) h.symm
  have ⟨γ, γ0, γδ, γε⟩ : ∃ γ, 0 < γ ∧ γ ≤ δ ∧ γ ≤ ε :=
    (le_total (a := δ) (b := ε)).elim (fun le => ⟨δ, δ0, le_refl _, le⟩) fun le => ⟨ε, ε0, le, le_refl _⟩
  clear minors atm atL symm
  suffices one : _ from ⟨h.separates hP, 1 - γ, by grind, by grind, one, unroll_pair (h.separates hP).1 one⟩
  intro u v
  have ⟨X, Y, hX, hY, whole, spare⟩ := h.spare (rate := 1) hP unbiased curvature spread some u v
  have := le_trans (OrderedRing.mul_le_mul_of_nonneg_right γδ (hP.semidefinite.pair_nonneg h.symm hX)) (hδ X hX)
  have := le_trans (OrderedRing.mul_le_mul_of_nonneg_right γε (hP.semidefinite.pair_nonneg h.symm hY)) (hε Y hY)
  rw [whole] at spare ⊢
  clear hδ hε whole; grind
end

end Contraction
