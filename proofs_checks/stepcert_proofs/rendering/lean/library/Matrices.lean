/-! Small symmetric matrices: from the signs of minors to inequalities between inner products. -/
section Matrices

abbrev Matrix (α : Type) := Nat → Nat → α

section Formulas
-- Written for any arithmetic, so that the same lines apply to numbers and to the terms of a certificate.
variable {α : Type} [Add α] [Sub α] [Mul α] [OfNat α 0] [OfNat α 1]

def vector (entries : List α) (i : Nat) : α := entries.getD i 0

def matrix (rows : List (List α)) : Matrix α := fun i => vector (rows.getD i [])

/-- The symmetric matrix with these entries on and below the diagonal. -/
def symmetric (rows : List (List α)) : Matrix α := fun i j => matrix rows (max i j) (min i j)

/-- Σᵢⱼ Dᵢⱼ Gᵢⱼ. -/
def pair (n : Nat) (D G : Matrix α) : α := sum n fun i => sum n fun j => D i j * G i j

/-- a₀ − a₁ + a₂ − …, where aₖ is `term` of the k-th column and of the other columns. -/
def alternate (term : Nat → List Nat → α) (before : List Nat) : List Nat → α
  | [] => 0
  | j :: after => term j (before ++ after) - alternate term (before ++ [j]) after

/-- The determinant of the given rows and columns, expanded along the first row. -/
def minor (D : Matrix α) : List Nat → List Nat → α
  | [], _ => 1
  | i :: rows, columns => alternate (fun j others => D i j * minor D rows others) [] columns

def subsets : List Nat → List (List Nat)
  | [] => []
  | i :: rest => [i] :: (subsets rest).map (i :: ·) ++ subsets rest

def principalMinors (n : Nat) (D : Matrix α) : List α := (subsets (List.range n)).map fun s => minor D s s

def leadingMinors (n : Nat) (D : Matrix α) : List α :=
  (List.range n).map fun k => minor D (List.range (k + 1)) (List.range (k + 1))
end Formulas

def Symmetric (D : Matrix K) : Prop := ∀ i j, D i j = D j i

theorem symmetric_comm {α : Type} [OfNat α 0] (rows : List (List α)) (i j) : symmetric rows i j = symmetric rows j i := by
  simp only [symmetric, Nat.max_comm i, Nat.min_comm i]

theorem pair_comm (n) (D G : Matrix K) : pair n D G = pair n G D := by
  simp only [pair, CommSemiring.mul_comm]

theorem pair_linear (n) (D : Matrix K) : Linear fun f : Nat × Nat → K => pair n D fun i j => f (i, j) where
  add f g := by simp only [pair, Semiring.left_distrib, sum_add]
  scale a f := by simp only [pair, ← sum_scale]; congr; funext i; congr; funext j; grind

theorem pair_combine (n) (D : Matrix K) {G : Matrix K} (a b c : K) (P Q R : Matrix K)
    (h : ∀ i j, G i j = a * P i j + b * Q i j + c * R i j) :
    pair n D G = a * pair n D P + b * pair n D Q + c * pair n D R :=
  (pair_linear n D).combine (f := fun x => G x.1 x.2) a b c (fun x => P x.1 x.2) (fun x => Q x.1 x.2)
    (fun x => R x.1 x.2) fun x => h x.1 x.2

theorem Linear.pair {α : Type} {F : (α → K) → K} (h : Linear F) (n) (D : Matrix K) (G : α → Matrix K) :
    F (fun x => pair n D (G x)) = pair n D fun i j => F fun x => G x i j := by
  simp only [_root_.pair, h.sum, h.scale]

/-- The inner products of n vectors form such a matrix. -/
structure Gram (n : Nat) (G : Matrix K) : Prop where
  symm : Symmetric G
  nonneg : ∀ v : Nat → K, 0 ≤ pair n (fun i j => v i * v j) G

theorem Gram.outer (n) (b : Nat → K) : Gram n fun i j => b i * b j := by
  refine ⟨fun _ _ => CommSemiring.mul_comm .., fun v => le_of_le_of_eq (square_nonneg (sum n fun i => v i * b i)) ?_⟩
  rw [← sum_scale]
  refine sum_congr fun i _ => ?_
  rw [CommSemiring.mul_comm, ← sum_scale]
  exact sum_congr (by grind)

def rest (D : Matrix K) : Matrix K := fun i j => D (i + 1) (j + 1)

/-- One step of symmetric elimination, without division. -/
def eliminate (D : Matrix K) : Matrix K := fun i j => D 0 0 * D (i + 1) (j + 1) - D 0 (i + 1) * D 0 (j + 1)

def Semidefinite : Nat → Matrix K → Prop
  | 0, _ => True
  | n + 1, D => 0 ≤ D 0 0 ∧ (0 < D 0 0 → Semidefinite n (eliminate D)) ∧
      (D 0 0 = 0 → (∀ i < n, D 0 (i + 1) = 0) ∧ Semidefinite n (rest D))

def Definite : Nat → Matrix K → Prop
  | 0, _ => True
  | n + 1, D => 0 < D 0 0 ∧ Definite n (eliminate D)

theorem Definite.semidefinite : ∀ {n} {D : Matrix K}, Definite n D → Semidefinite n D
  | 0, _, _ => trivial
  | _ + 1, _, ⟨h, more⟩ => ⟨le_of_lt h, fun _ => more.semidefinite, fun e => absurd e (Preorder.ne_of_gt h)⟩

theorem pair_succ (n) {D G : Matrix K} (hD : Symmetric D) (hG : Symmetric G) :
    pair (n + 1) D G =
      D 0 0 * G 0 0 + 2 * sum n (fun i => D 0 (i + 1) * G 0 (i + 1)) + pair n (rest D) (rest G) := by
  simp only [pair, sum, sum_add, rest, fun i => hD (i + 1) 0, fun i => hG (i + 1) 0]; grind

theorem Gram.with_first {n} {G : Matrix K} (h : Gram (n + 1) G) (a : K) (v : Nat → K) :
    0 ≤ a * a * G 0 0 + 2 * (a * sum n fun i => v i * G 0 (i + 1)) + pair n (fun i j => v i * v j) (rest G) := by
  have := h.nonneg fun | 0 => a | i + 1 => v i
  rw [pair_succ n (fun _ _ => CommSemiring.mul_comm ..) h.symm] at this
  simp only [← sum_scale n a, ← Semiring.mul_assoc]
  exact this

theorem Gram.rest {n} {G : Matrix K} (h : Gram (n + 1) G) : Gram n (rest G) :=
  ⟨fun _ _ => h.symm _ _, fun v => by have := h.with_first 0 v; grind⟩

theorem Symmetric.eliminate {D : Matrix K} (h : Symmetric D) : Symmetric (eliminate D) := fun i j => by
  simp only [_root_.eliminate, h (i + 1), CommSemiring.mul_comm]

/-- Schur's product theorem, by completing one square after another. -/
theorem Semidefinite.pair_nonneg {n} {D G : Matrix K} (h : Semidefinite n D) (hD : Symmetric D) (hG : Gram n G) :
    0 ≤ pair n D G := by
  induction n generalizing D G with
  | zero => exact le_refl _
  | succ n ih =>
    rw [pair_succ n hD hG.symm]
    rcases PartialOrder.le_iff_lt_or_eq.1 h.1 with pivot | pivot
    · have square := hG.with_first (D 0 0) fun i => D 0 (i + 1)
      have others := ih (h.2.1 pivot) hD.eliminate hG.rest
      rw [pair_comm, pair_combine n _ (D 0 0) (-1) 0 (rest D) (fun i j => D 0 (i + 1) * D 0 (j + 1)) D
        (by simp only [eliminate, rest]; grind)] at others
      simp only [pair_comm n (rest G)] at others
      exact nonneg_of_mul pivot (by grind)
    · have ⟨row, more⟩ := h.2.2 pivot.symm
      have others := ih more (fun _ _ => hD _ _) hG.rest
      have := sum_mono (n := n) (f := fun _ => 0) (g := fun i => D 0 (i + 1) * G 0 (i + 1))
        fun i hi => by simp only [row i hi, Semiring.zero_mul, le_refl]
      rw [(sum_linear n).zero] at this
      rw [← pivot]; grind

/-! Minors. Sylvester's identity is expanded for at most four rows, which is the limit on state vectors. -/

theorem minor_eliminate {D : Matrix K} (h : Symmetric D) (s : List Nat) (short : s.length ≤ 3) :
    D 0 0 * minor (eliminate D) s s = D 0 0 ^ s.length * minor D (0 :: s.map (· + 1)) (0 :: s.map (· + 1)) := by
  match s with
  | [] | [_] | [_, _] | [_, _, _] =>
    simp only [minor, alternate, eliminate, List.map, List.length, List.nil_append, List.cons_append,
      fun i => h (i + 1) 0]
    grind

theorem minor_rest (D : Matrix K) (s : List Nat) (short : s.length ≤ 3) :
    minor (rest D) s s = minor D (s.map (· + 1)) (s.map (· + 1)) := by
  match s with
  | [] | [_] | [_, _] | [_, _, _] => rfl

theorem minor_one (D : Matrix K) (i) : minor D [i] [i] = D i i := by
  simp only [minor, alternate]; grind

theorem semidefinite_of_minors {n} {D : Matrix K} (hD : Symmetric D) (small : n ≤ 4)
    (h : ∀ x ∈ principalMinors n D, 0 ≤ x) : Semidefinite n D := by
  induction n generalizing D with
  | zero => trivial
  | succ n ih =>
    simp only [principalMinors, List.forall_mem_map] at h ih
    have ⟨first, pairs, others⟩ := (by decide : ∀ n < 4, [0] ∈ subsets (List.range (n + 1)) ∧
      (∀ i < n, [0, i + 1] ∈ subsets (List.range (n + 1))) ∧ ∀ s ∈ subsets (List.range n), s.length ≤ 3 ∧
        0 :: s.map (· + 1) ∈ subsets (List.range (n + 1)) ∧ s.map (· + 1) ∈ subsets (List.range (n + 1))) n small
    refine ⟨minor_one D 0 ▸ h _ first, fun pivot => ih hD.eliminate (by omega) fun s hs => ?_,
      fun pivot => ⟨fun i hi => ?_, ih (fun _ _ => hD _ _) (by omega) fun s hs => ?_⟩⟩
    · refine nonneg_of_mul pivot ?_
      rw [minor_eliminate hD s (others s hs).1]
      exact mul_nonneg (pow_nonneg (le_of_lt pivot) _) (h _ (others s hs).2.1)
    · have := h _ (pairs i hi)
      simp only [minor, alternate, List.nil_append, List.cons_append, pivot, hD (i + 1) 0] at this
      exact eq_zero_of_square_le (by clear ih h pairs others; grind)
    · exact minor_rest D s (others s hs).1 ▸ h _ (others s hs).2.2

theorem definite_of_minors {n} {D : Matrix K} (hD : Symmetric D) (small : n ≤ 4)
    (h : ∀ x ∈ leadingMinors n D, 0 < x) : Definite n D := by
  induction n generalizing D with
  | zero => trivial
  | succ n ih =>
    simp only [leadingMinors, List.forall_mem_map, List.mem_range] at h ih
    have pivot : 0 < D 0 0 := minor_one D 0 ▸ h 0 (by omega)
    refine ⟨pivot, ih hD.eliminate (by omega) fun k hk => pos_of_mul pivot ?_⟩
    rw [minor_eliminate hD _ (by simp; omega), ← List.range_succ_eq_map]
    exact mul_pos (pow_pos pivot _) (h (k + 1) (by omega))

end Matrices
