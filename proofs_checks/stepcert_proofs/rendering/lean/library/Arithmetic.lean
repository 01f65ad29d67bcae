/-! Signs, sums, expectations, and the step from one iteration to t of them. -/
section Arithmetic

export OrderedRing (mul_nonneg mul_pos mul_le_mul_of_nonneg_left)

theorem square_nonneg (a : K) : 0 ≤ a * a := Semiring.pow_two a ▸ OrderedRing.sq_nonneg

theorem add_nonneg {a b : K} (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a + b := by grind

theorem eq_zero_of_square_le {a : K} (h : a * a ≤ 0) : a = 0 :=
  (Field.of_mul_eq_zero (le_antisymm h (square_nonneg a))).elim id id

theorem nonneg_of_mul {a b : K} (ha : 0 < a) (h : 0 ≤ a * b) : 0 ≤ b :=
  (Field.IsOrdered.mul_le_mul_iff_of_pos_left ha).1 (by rwa [Semiring.mul_zero])

theorem pos_of_mul {a b : K} (ha : 0 < a) (h : 0 < a * b) : 0 < b :=
  (Field.IsOrdered.mul_lt_mul_iff_of_pos_left ha).1 (by rwa [Semiring.mul_zero])

theorem div_nonneg {a b : K} (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a / b :=
  Field.div_eq_mul_inv a b ▸ mul_nonneg ha (Field.IsOrdered.inv_nonneg_iff.2 hb)

theorem pow_nonneg {a : K} (h : 0 ≤ a) : ∀ n : Nat, 0 ≤ a ^ n
  | 0 => by grind
  | n + 1 => Semiring.pow_succ a n ▸ mul_nonneg (pow_nonneg h n) h

theorem pow_pos {a : K} (h : 0 < a) : ∀ n : Nat, 0 < a ^ n
  | 0 => by grind
  | n + 1 => Semiring.pow_succ a n ▸ mul_pos (pow_pos h n) h

open Classical in theorem min_def (a b : K) : min a b = if a ≤ b then a else b := rfl
open Classical in theorem max_def (a b : K) : max a b = if a ≤ b then b else a := rfl

theorem max_le_iff' {a b c : K} : max a b ≤ c ↔ a ≤ c ∧ b ≤ c := by grind [max_def]
theorem abs_le {a c : K} : abs a ≤ c ↔ a ≤ c ∧ -a ≤ c := max_le_iff'
theorem le_abs (a : K) : a ≤ abs a ∧ -a ≤ abs a := abs_le.1 (le_refl _)

/-! Finite sums -/

theorem sum_add (n) (f g : Nat → K) : sum n (fun i => f i + g i) = sum n f + sum n g := by
  induction n generalizing f g <;> simp only [sum, *] <;> grind

theorem sum_scale (n) (a : K) (f : Nat → K) : sum n (fun i => a * f i) = a * sum n f := by
  induction n generalizing f <;> simp only [sum, Semiring.mul_zero, Semiring.left_distrib, *]

theorem sum_const (n) (a : K) : sum n (fun _ => a) = n * a := by
  induction n <;> simp only [sum, Semiring.natCast_succ, Semiring.natCast_zero, *] <;> grind

theorem sum_last (n) (f : Nat → K) : sum (n + 1) f = sum n f + f n := by
  induction n generalizing f with
  | zero => simp only [sum]; grind
  | succ n ih => rw [sum, ih, sum]; grind

theorem sum_mono {n} {f g : Nat → K} (h : ∀ i < n, f i ≤ g i) : sum n f ≤ sum n g := by
  induction n generalizing f g with
  | zero => exact le_refl _
  | succ n ih => exact OrderedAdd.add_le_add (h 0 (by omega)) (ih fun i _ => h _ (by omega))

theorem sum_congr {n} {f g : Nat → K} (h : ∀ i < n, f i = g i) : sum n f = sum n g :=
  le_antisymm (sum_mono fun i hi => h i hi ▸ le_refl _) (sum_mono fun i hi => h i hi ▸ le_refl _)

/-- Sums, expectations and their compositions are linear: one lemma then serves them all. -/
structure Linear {α : Type} (F : (α → K) → K) : Prop where
  add : ∀ f g, F (fun x => f x + g x) = F f + F g
  scale : ∀ a f, F (fun x => a * f x) = a * F f

theorem Law.linear (law : Law K Ω) : Linear law.mean := ⟨law.add, law.scale⟩
theorem sum_linear (n) : Linear (sum (α := K) n) := ⟨sum_add n, sum_scale n⟩

section
variable {α : Type} {F : (α → K) → K} (h : Linear F)
include h

theorem Linear.zero : F (fun _ => 0) = 0 := by
  simpa only [Semiring.zero_mul] using h.scale 0 fun _ => 0

theorem Linear.sum (n) (f : α → Nat → K) : F (fun x => sum n (f x)) = sum n fun i => F fun x => f x i := by
  induction n generalizing f <;> simp only [_root_.sum, h.zero, h.add, *]

/-- To find `F f`, write `f` as a combination of other functions. -/
theorem Linear.combine {f : α → K} (a b c : K) (p q r : α → K) (e : ∀ x, f x = a * p x + b * q x + c * r x) :
    F f = a * F p + b * F q + c * F r := by
  rw [funext e, h.add, h.add, h.scale, h.scale, h.scale]
end

theorem sum_single {n k} (h : k < n) (f : Nat → K) : sum n (fun i => (if i = k then 1 else 0) * f i) = f k := by
  induction n generalizing k f with
  | zero => omega
  | succ n ih =>
    cases k with
    | zero => simp [sum, Semiring.zero_mul, Semiring.one_mul, (sum_linear n).zero, Semiring.add_zero]
    | succ k => simp [sum, ih (k := k) (by omega), Semiring.zero_mul, AddCommMonoid.zero_add]

theorem Law.nonneg (law : Law K Ω) {f : Ω → K} (h : ∀ ξ, 0 ≤ f ξ) : 0 ≤ law.mean f :=
  law.const 0 ▸ law.mono h

theorem Law.sub (law : Law K Ω) (f g : Ω → K) : 𝔼[ξ ∼ law, f ξ - g ξ] = law.mean f - law.mean g := by
  rw [law.linear.combine 1 (-1) 0 f g g (by grind)]; grind

/-! From one step to t steps -/

theorem unroll {law : Law K Ω} {step : Ω → State → State} {size : State → K} {rate offset : K}
    (h0 : 0 ≤ rate) (h : ∀ u, 𝔼[ξ ∼ law, size (step ξ u)] ≤ rate * size u + offset) (t : Nat) (u : State) :
    𝔼[ξs ∼ law.draws t, size (run step u ξs)] ≤ rate ^ t * size u + offset * sum t fun k => rate ^ k := by
  induction t generalizing u with
  | zero => simp only [Law.draws, run, List.foldl, sum]; grind
  | succ t ih =>
    refine le_trans (law.mono fun ξ => ih (step ξ u)) ?_
    have := mul_le_mul_of_nonneg_left (h u) (pow_nonneg h0 t)
    rw [law.add, law.scale, law.const, sum_last, Semiring.pow_succ]
    grind

/-- The bound on two runs that share their draws: for one step, and for t steps. -/
def Contracts (law : Law K Ω) (step : Ω → State → State) (distance : State → State → K) (rate : K) : Prop :=
  (∀ u v, 𝔼[ξ ∼ law, distance (step ξ u) (step ξ v)] ≤ rate * distance u v) ∧
  ∀ (t : Nat) u v, 𝔼[ξs ∼ law.draws t, distance (run step u ξs) (run step v ξs)] ≤ rate ^ t * distance u v

theorem unroll_pair {law : Law K Ω} {step : Ω → State → State} {dist : State → State → K} {rate : K}
    (h0 : ∀ u v, 0 ≤ dist u v) (h : ∀ u v, 𝔼[ξ ∼ law, dist (step ξ u) (step ξ v)] ≤ rate * dist u v)
    (t : Nat) (u v : State) :
    𝔼[ξs ∼ law.draws t, dist (run step u ξs) (run step v ξs)] ≤ rate ^ t * dist u v := by
  by_cases sign : 0 ≤ rate
  · induction t generalizing u v with
    | zero => simp only [Law.draws, run, List.foldl]; grind
    | succ t ih =>
      refine le_trans (law.mono fun ξ => ih (step ξ u) (step ξ v)) ?_
      rw [law.scale, Semiring.pow_succ, Semiring.mul_assoc]
      exact mul_le_mul_of_nonneg_left (h u v) (pow_nonneg sign t)
  · have flat (u v) : dist u v = 0 := by
      have := le_trans (law.nonneg fun _ => h0 _ _) (h u v)
      exact le_antisymm (by have := nonneg_of_mul (a := -rate) (b := -dist u v) (by grind) (by grind); grind) (h0 u v)
    simp only [flat, Law.const, Semiring.mul_zero, le_refl]

end Arithmetic
