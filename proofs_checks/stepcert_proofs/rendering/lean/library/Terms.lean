/-! The expressions of a claim as data, and their values as fractions of polynomials. -/
section Terms

open CommRing (Poly)
attribute [local instance] Ring.intCast
variable {values : Values K}

inductive Term
  | num (k : Nat) | var (index : Nat) | neg (a : Term) | abs (a : Term) | pow (a : Term) (k : Nat)
  | add (a b : Term) | sub (a b : Term) | mul (a b : Term) | div (a b : Term) | min (a b : Term) | max (a b : Term)
  deriving DecidableEq

instance {k} : OfNat Term k := ⟨.num k⟩
instance : Add Term := ⟨.add⟩
instance : Sub Term := ⟨.sub⟩
instance : Mul Term := ⟨.mul⟩
instance : Div Term := ⟨.div⟩

def Term.value (values : Values K) : Term → K
  | num k => OfNat.ofNat k
  | var index => values.get index
  | neg a => -a.value values
  | abs a => _root_.abs (a.value values)
  | pow a k => a.value values ^ k
  | add a b => a.value values + b.value values
  | sub a b => a.value values - b.value values
  | mul a b => a.value values * b.value values
  | div a b => a.value values / b.value values
  | min a b => Min.min (a.value values) (b.value values)
  | max a b => Max.max (a.value values) (b.value values)

/-- The denominator is kept in factors, so that a sum needs only their least common multiple. -/
structure Fraction where
  top : Poly
  bottom : List Poly

structure Fraction.Is (values : Values K) (f : Fraction) (x : K) : Prop where
  nonzero : ∀ p ∈ f.bottom, p.denote values ≠ 0
  equal : f.top.denote values = x * (product f.bottom).denote values

theorem denote_product_nil : (product []).denote values = 1 := Ring.intCast_one

theorem denote_product_append (a b : List Poly) :
    (product (a ++ b)).denote values = (product a).denote values * (product b).denote values := by
  induction a with
  | nil => rw [denote_product_nil, Semiring.one_mul]; rfl
  | cons p a ih => simp [product, ih, Semiring.mul_assoc]

theorem product_nonzero {factors : List Poly} (h : ∀ p ∈ factors, p.denote values ≠ 0) :
    (product factors).denote values ≠ 0 := by
  induction factors with
  | nil => exact denote_product_nil (values := values) ▸ Field.zero_ne_one.symm
  | cons p others ih =>
    have ⟨first, more⟩ := List.forall_mem_cons.1 h
    exact denote_times (values := values) .. ▸ fun zero => (Field.of_mul_eq_zero zero).elim first (ih more)

/-- The factors that only the first list has, and those that only the second has. -/
def unshared : List Poly → List Poly → List Poly × List Poly
  | [], b => ([], b)
  | p :: a, b => if p ∈ b then unshared a (b.erase p) else (p :: (unshared a b).1, (unshared a b).2)

theorem unshared_sound (a b : List Poly) : (unshared a b).2 ⊆ b ∧
    (product a).denote values * (product (unshared a b).2).denote values =
      (product b).denote values * (product (unshared a b).1).denote values := by
  have erased {p} {b : List Poly} (h : p ∈ b) :
      (product b).denote values = p.denote values * (product (b.erase p)).denote values := by
    obtain ⟨front, back, _, rfl, e⟩ := List.exists_erase_eq h
    simp only [e, denote_product_append, product, denote_times]; grind
  fun_induction unshared a b with
  | case1 => exact ⟨List.Subset.refl _, CommSemiring.mul_comm ..⟩
  | case2 p a b member ih =>
    exact ⟨ih.1.trans List.erase_subset, by simp only [product, denote_times, erased member, Semiring.mul_assoc, ih.2]⟩
  | case3 p a b _ ih => exact ⟨ih.1, by have := ih.2; clear erased; simp only [product, denote_times]; grind⟩

namespace Fraction
def neg (f : Fraction) : Fraction := ⟨f.top.mulConst_k (-1), f.bottom⟩
def mul (f g : Fraction) : Fraction := ⟨times f.top g.top, f.bottom ++ g.bottom⟩

def add (f g : Fraction) : Fraction :=
  let only := unshared f.bottom g.bottom
  ⟨(times (product only.2) f.top).combine_k (times (product only.1) g.top), f.bottom ++ only.2⟩

/-- Zero times anything is zero, even if the other factor's value is not settled. -/
def timesIfKnown (f : Fraction) (g : Option Fraction) : Option Fraction := bif f.top.beq' (.num 0) then some f else g.map f.mul

def pow (f : Fraction) : Nat → Fraction
  | 0 => ⟨.num 1, []⟩
  | k + 1 => (f.pow k).mul f

variable {f g : Fraction} {x y : K}

theorem Is.whole {p : Poly} (h : p.denote values = x) : Is values ⟨p, []⟩ x :=
  ⟨nofun, by rw [denote_product_nil, Semiring.mul_one, h]⟩

theorem Is.neg (h : f.Is values x) : f.neg.Is values (-x) :=
  ⟨h.nonzero, by simp [Fraction.neg, h.equal, Ring.neg_mul]⟩

theorem Is.mul (hf : f.Is values x) (hg : g.Is values y) : (f.mul g).Is values (x * y) :=
  ⟨List.forall_mem_append.2 ⟨hf.nonzero, hg.nonzero⟩, by
    simp only [Fraction.mul, denote_times, denote_product_append, hf.equal, hg.equal]; grind⟩

theorem Is.timesIfKnown {other result} (hf : f.Is values x) (hg : ∀ {g}, other = some g → g.Is values y)
    (h : f.timesIfKnown other = some result) : result.Is values (x * y) := by
  simp only [Fraction.timesIfKnown, Bool.cond_eq_ite] at h
  split at h
  next zero =>
    cases h
    have := hf.equal
    exact ⟨hf.nonzero, by rw [cast (Poly.beq'_eq ..) zero, denote_num, Ring.intCast_zero] at this ⊢; clear hg; grind⟩
  next => obtain ⟨_, found, rfl⟩ := Option.map_eq_some_iff.1 h; exact hf.mul (hg found)

theorem Is.add (hf : f.Is values x) (hg : g.Is values y) : (f.add g).Is values (x + y) :=
  have ⟨within, common⟩ := unshared_sound (values := values) f.bottom g.bottom
  ⟨List.forall_mem_append.2 ⟨hf.nonzero, fun p h => hg.nonzero p (within h)⟩, by
    simp [Fraction.add, denote_product_append, hf.equal, hg.equal]; grind⟩

theorem Is.pow (h : f.Is values x) : ∀ k : Nat, (f.pow k).Is values (x ^ k)
  | 0 => .whole (Ring.intCast_one.trans (Semiring.pow_zero x).symm)
  | k + 1 => Semiring.pow_succ x k ▸ (h.pow k).mul h
end Fraction

/-- The minima, maxima, absolute values and reciprocals whose values are settled in the present case. -/
abbrev Settled := List (Term × Fraction)

def Settled.Holds (values : Values K) (settled : Settled) : Prop :=
  ∀ entry ∈ settled, entry.2.Is values (entry.1.value values)

theorem Settled.Holds.lookup {settled : Settled} (h : settled.Holds values) {t f} (found : settled.lookup t = some f) :
    f.Is values (t.value values) := by
  obtain ⟨_, _, rfl, _⟩ := List.lookup_eq_some_iff.1 found
  exact h (t, f) (by simp)

def Term.fraction (settled : Settled) : Term → Option Fraction
  | num k => some ⟨.num k, []⟩
  | var index => some ⟨.ofVar index, []⟩
  | neg a => (a.fraction settled).map .neg
  | pow a k => (a.fraction settled).map (·.pow k)
  | add a b => (a.fraction settled).bind fun f => (b.fraction settled).map f.add
  | sub a b => (a.fraction settled).bind fun f => (b.fraction settled).map fun g => f.add g.neg
  | mul a b => (a.fraction settled).bind (·.timesIfKnown (b.fraction settled))
  | div a b => (a.fraction settled).bind (·.timesIfKnown (settled.lookup (div (num 1) b)))
  | abs a => settled.lookup (abs a)
  | min a b => settled.lookup (min a b)
  | max a b => settled.lookup (max a b)

theorem Term.fraction_sound {settled : Settled} (given : settled.Holds values) {t : Term} {f}
    (h : t.fraction settled = some f) : f.Is values (t.value values) := by
  induction t generalizing f <;> simp only [fraction, Option.bind_eq_some_iff, Option.map_eq_some_iff] at h
  case num k => cases h; exact .whole ((Ring.intCast_natCast k).trans (Semiring.natCast_eq_ofNat k))
  case var => cases h; exact .whole (Poly.denote_ofVar ..)
  case neg ih => obtain ⟨_, h, rfl⟩ := h; exact (ih h).neg
  case pow ih => obtain ⟨_, h, rfl⟩ := h; exact (ih h).pow _
  case add ha hb => obtain ⟨_, x, _, y, rfl⟩ := h; exact (ha x).add (hb y)
  case sub ha hb => obtain ⟨_, x, _, y, rfl⟩ := h; rw [value, Ring.sub_eq_add_neg]; exact (ha x).add (hb y).neg
  case mul ha hb => obtain ⟨_, x, y⟩ := h; exact (ha x).timesIfKnown hb y
  case div ha _ =>
    obtain ⟨_, x, y⟩ := h
    simpa only [value, Field.mul_div, Semiring.mul_one] using (ha x).timesIfKnown given.lookup y
  all_goals exact given.lookup h

/-- Whether the term times `bottom` is `top`. -/
def Term.isRatio (settled : Settled) (t : Term) (top bottom : Poly) : Bool :=
  (t.fraction settled).any fun f => (times bottom f.top).beq' (times (product f.bottom) top)

theorem Term.isRatio_sound {settled : Settled} (given : settled.Holds values) {t : Term} {top bottom}
    (h : t.isRatio settled top bottom = true) : top.denote values = t.value values * bottom.denote values := by
  simp only [isRatio, Option.any_eq_true, Poly.beq'_eq] at h
  have ⟨f, found, same⟩ := h
  have ⟨factors, equal⟩ := fraction_sound given found
  have nonzero := product_nonzero factors
  have same := congrArg (Poly.denote values) same
  simp only [denote_times, equal] at same
  clear h found factors equal; grind

end Terms
