/-! Proofs of the sign of a polynomial, as data that the kernel checks. Polynomials are Lean's own, over the integers. -/
section Signs

open CommRing (Poly Mon)
attribute [local instance] Ring.intCast

abbrev Values (K : Type) := Lean.RArray K
variable {values : Values K}

def Values.of (entries : List K) (first : Nat := 0) : Values K :=
  match entries with
  | [] => .leaf 0
  | a :: others => .branch (first + 1) (.leaf a) (of others (first + 1))

def times (p q : Poly) : Poly :=
  Poly.rec (fun k => q.mulConst_k k) (fun k monomial _ others => (q.mulMon_k k monomial).combine_k others) p

def product : List Poly → Poly
  | [] => .num 1
  | p :: others => times p (product others)

def monomial (first : Nat) : List Nat → Mon
  | [] => .unit
  | 0 :: others => monomial (first + 1) others
  | exponent :: others => .mult ⟨first, exponent⟩ (monomial (first + 1) others)

/-- From a coefficient and the exponents of the variables for each term. -/
def polynomial : List (Int × List Nat) → Poly
  | [] => .num 0
  | (k, exponents) :: others => ((Poly.num k).mulMon_k 1 (monomial 0 exponents)).combine_k (polynomial others)

@[simp] theorem denote_num (k : Int) : (Poly.num k).denote values = (k : K) := rfl

@[simp] theorem denote_plus (p q : Poly) : (p.combine q).denote values = p.denote values + q.denote values :=
  Poly.denote_combine ..

@[simp] theorem denote_times (p q : Poly) : (times p q).denote values = p.denote values * q.denote values := by
  induction p with
  | num k => simp [times, Poly.denote_mulConst]
  | add k m p ih =>
    show ((q.mulMon_k k m).combine_k (times p q)).denote values = _
    simp [ih, Poly.denote_mulMon, Poly.denote, Ring.zsmul_eq_intCast_mul, Semiring.right_distrib]

@[simp] theorem denote_negated (p : Poly) : (p.mulConst (-1)).denote values = -p.denote values := by
  rw [Poly.denote_mulConst, Ring.intCast_neg, Ring.intCast_one]; grind

/-! Proofs that a polynomial is ≥ 0, or > 0 -/

def Signed (strict : Bool) (x : K) : Prop := if strict then 0 < x else 0 ≤ x

theorem Signed.nonneg {strict} {x : K} (h : Signed strict x) : 0 ≤ x := by
  cases strict; exact h; exact le_of_lt h

theorem signed_mul {strict} {x y : K} (h : 0 < y) : Signed strict (x * y) ↔ Signed strict x := by
  have := Field.IsOrdered.mul_lt_mul_iff_of_pos_right (a := 0) (b := x) h
  have := Field.IsOrdered.mul_le_mul_iff_of_pos_right (a := 0) (b := x) h
  cases strict <;> simp_all [Signed, Semiring.zero_mul]

structure Fact where
  poly : Poly
  strict : Bool

def Fact.Holds (values : Values K) (fact : Fact) : Prop := Signed fact.strict (fact.poly.denote values)

def Fact.isFalse : Fact → Bool
  | ⟨.num k, strict⟩ => k < 0 || (strict && k == 0)
  | _ => false

theorem Fact.not_holds {fact : Fact} (h : fact.isFalse = true) : ¬fact.Holds values := by
  unfold isFalse at h
  split at h <;> simp at h
  intro holds
  rcases h with h | ⟨rfl, rfl⟩
  · exact Preorder.not_ge_of_lt (OrderedRing.neg_intCast_of_neg _ h) holds.nonneg
  · simp [Holds, Signed, Ring.intCast_zero, lt_irrefl] at holds

theorem Fact.either (on : Poly) : Holds values ⟨on, false⟩ ∨ Holds values ⟨on.mulConst_k (-1), true⟩ := by
  simp [Holds, Signed]; grind

inductive Proof
  /-- A fact, counted from the newest. -/
  | known (index : Nat)
  | number (k : Int)
  | square (base : Poly)
  | add (a b : Proof)
  | mul (a b : Proof)
  /-- `poly` times the positive `multiplier` is `multiple`. -/
  | quotient (poly : Poly) (multiplier multiple : Proof)
  | cases (on : Poly) (nonnegative negative : Proof)
  | absurd (poly : Poly) (falsehood : Proof)

def provided {α : Type} (condition : Bool) (result : α) : Option α := bif condition then some result else none

@[simp] theorem provided_eq {α : Type} {c} {a b : α} : provided c a = some b ↔ c = true ∧ a = b := by
  cases c <;> simp [provided]

def Proof.shows (facts : List Fact) : Proof → Option Fact
  | known index => facts[index]?
  | number k => provided (0 ≤ k) ⟨.num k, 0 < k⟩
  | square base => some ⟨times base base, false⟩
  | add a b => (a.shows facts).bind fun x => (b.shows facts).map fun y => ⟨x.poly.combine_k y.poly, x.strict || y.strict⟩
  | mul a b => (a.shows facts).bind fun x => (b.shows facts).map fun y => ⟨times x.poly y.poly, x.strict && y.strict⟩
  | quotient poly a b => (a.shows facts).bind fun x => (b.shows facts).bind fun y =>
    provided (x.strict && (times poly x.poly).beq' y.poly) ⟨poly, y.strict⟩
  | cases on a b => (a.shows (⟨on, false⟩ :: facts)).bind fun x => (b.shows (⟨on.mulConst_k (-1), true⟩ :: facts)).bind fun y =>
    provided (x.poly.beq' y.poly) ⟨x.poly, x.strict && y.strict⟩
  | absurd poly a => (a.shows facts).bind fun x => provided x.isFalse ⟨poly, true⟩

theorem Proof.sound {proof : Proof} {facts : List Fact} {fact : Fact} (h : proof.shows facts = some fact)
    (given : ∀ f ∈ facts, f.Holds values) : fact.Holds values := by
  induction proof generalizing facts fact <;>
    simp only [shows, Option.bind_eq_some_iff, Option.map_eq_some_iff, provided_eq, Bool.and_eq_true, Poly.beq'_eq] at h
  case known => exact given _ (List.mem_of_getElem? h)
  case number k =>
    obtain ⟨h, rfl⟩ := h
    show ite ..
    split
    · exact OrderedRing.pos_intCast_of_pos k (by simp_all)
    · exact OrderedRing.nonneg_intCast_of_nonneg k (by simpa using h)
  case square => cases h; simp [Fact.Holds, Signed, square_nonneg]
  case add ha hb =>
    obtain ⟨⟨p, s⟩, hx, ⟨q, t⟩, hy, rfl⟩ := h
    have x := ha hx given; have y := hb hy given
    clear ha hb hx hy given
    cases s <;> cases t <;> simp [Fact.Holds, Signed] at x y ⊢ <;> grind
  case mul ha hb =>
    obtain ⟨⟨p, s⟩, hx, ⟨q, t⟩, hy, rfl⟩ := h
    have x := ha hx given; have y := hb hy given
    simp only [Fact.Holds, denote_times]
    cases s <;> cases t <;> first | exact mul_pos x y | exact mul_nonneg x.nonneg y.nonneg
  case quotient ha hb =>
    obtain ⟨⟨p, _⟩, hx, ⟨_, t⟩, hy, ⟨rfl, rfl⟩, rfl⟩ := h
    exact (signed_mul (ha hx given)).1 (denote_times (values := values) .. ▸ hb hy given)
  case cases on _ _ ha hb =>
    obtain ⟨⟨p, s⟩, hx, ⟨_, t⟩, hy, rfl, rfl⟩ := h
    rcases Fact.either (values := values) on with side | side
    · have := ha hx (List.forall_mem_cons.2 ⟨side, given⟩)
      cases s <;> cases t <;> first | exact this | exact this.nonneg
    · have := hb hy (List.forall_mem_cons.2 ⟨side, given⟩)
      cases s <;> cases t <;> first | exact this | exact this.nonneg
  case absurd ha =>
    obtain ⟨x, hx, false, _⟩ := h
    exact (Fact.not_holds false (ha hx given)).elim

/-- The polynomial that a proof shows to be positive. -/
def Proof.positive (facts : List Fact) (proof : Proof) : Option Poly :=
  (proof.shows facts).bind fun fact => provided fact.strict fact.poly

theorem Proof.positive_sound {proof : Proof} {facts : List Fact} {p : Poly} (h : proof.positive facts = some p)
    (given : ∀ f ∈ facts, f.Holds values) : 0 < p.denote values := by
  simp only [positive, Option.bind_eq_some_iff, provided_eq] at h
  obtain ⟨⟨_, _⟩, h, rfl, rfl⟩ := h
  exact sound h given

end Signs
