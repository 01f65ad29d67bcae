/-! The checker of an identity between expectations, and the proofs that an expectation is not negative. -/
section Identities

open CommRing (Poly Mon)
attribute [local instance] Ring.intCast

/-! Coefficients that are 0 -/

def Term.isCount : Term → Bool
  | num (_ + 1) => true
  | _ => false

/-- Finds the reciprocal of each divisor, inner ones first. -/
def reciprocals (known : List Term) : List Term → Settled → Settled
  | [], settled => settled
  | divisor :: others, settled => reciprocals known others <|
    match divisor.fraction settled with
    | some f => bif divisor.isCount || known.contains divisor
      then (.div (.num 1) divisor, ⟨product f.bottom, [f.top]⟩) :: settled else settled
    | none => settled

theorem whole_nonzero {k : Int} (h : k ≠ 0) : (k : K) ≠ 0 := fun zero => h (by simpa using (IsCharP.intCast_eq_zero_iff 0 k).1 zero)

theorem Term.count_nonzero {values : Values K} : ∀ {t : Term}, t.isCount = true → t.value values ≠ 0
  | num (k + 1), _ => fun zero => whole_nonzero (K := K) (k := (k + 1 : Nat)) (by omega) <|
    ((Ring.intCast_natCast _).trans (Semiring.natCast_eq_ofNat _)).trans zero

theorem reciprocals_hold {values : Values K} {known} (nonzero : ∀ t ∈ known, t.value values ≠ 0) (divisors) {settled : Settled}
    (h : settled.Holds values) : (reciprocals known divisors settled).Holds values := by
  induction divisors generalizing settled with
  | nil => exact h
  | cons divisor _ ih =>
    refine ih ?_; clear ih; split
    case h_2 => exact h
    next f found =>
      rw [Bool.cond_eq_ite]; split
      case isFalse => exact h
      next allowed =>
        have own : divisor.value values ≠ 0 :=
          (Bool.or_eq_true_iff.1 allowed).elim Term.count_nonzero fun h => nonzero _ (List.contains_iff_mem.1 h)
        have ⟨factors, equal⟩ := Term.fraction_sound h found
        have bottom := product_nonzero factors
        refine List.forall_mem_cons.2 ⟨⟨List.forall_mem_singleton.2 ?_, ?_⟩, h⟩
        · exact equal ▸ fun zero => (Field.of_mul_eq_zero zero).elim own bottom
        · show _ = 1 / divisor.value values * (times f.top (product [])).denote values
          rw [denote_times, denote_product_nil, equal]; clear allowed factors equal found h nonzero; grind

/-- Nothing rests on this quotient being right. -/
def quotient : Mon → Mon → Option Mon
  | m, .unit => some m
  | .unit, _ => none
  | .mult p m, .mult q n =>
    if p.x < q.x then (quotient m (.mult q n)).map (.mult p)
    else if p.x = q.x ∧ q.k ≤ p.k then (quotient m n).map fun r => if p.k = q.k then r else .mult ⟨p.x, p.k - q.k⟩ r
    else none

def isMultiple (k : Int) (m : Mon) (rest : Poly) : Nat → Poly → Bool
  | 0, _ => false
  | _ + 1, .num c => c == 0
  | fuel + 1, .add c n others => (quotient n m).any fun q =>
    isMultiple k m rest fuel (((Poly.add c n others).mulConst_k k).combine_k ((Poly.add k m rest).mulMon_k (-c) q))

theorem isMultiple_sound {values : Values K} {k m rest fuel p} (lead : k ≠ 0) (zero : (Poly.add k m rest).denote values = 0)
    (h : isMultiple k m rest fuel p = true) : p.denote values = 0 := by
  induction fuel generalizing p with
  | zero => simp [isMultiple] at h
  | succ fuel ih =>
    cases p <;> simp only [isMultiple, Option.any_eq_true, beq_iff_eq] at h
    case num => exact h ▸ Ring.intCast_zero
    case add =>
      have ⟨_, _, h⟩ := h
      have := ih h
      simp only [Poly.combine_k_eq_combine, Poly.mulMon_k_eq_mulMon, Poly.mulConst_k_eq_mulConst, denote_plus,
        Poly.denote_mulMon, Poly.denote_mulConst, zero, Semiring.mul_zero, Semiring.add_zero] at this
      exact (Field.of_mul_eq_zero this).resolve_left (whole_nonzero lead)

def Term.replaced (old new : Term) : Term → Term
  | neg a => neg (replaced old new a)
  | pow a k => pow (replaced old new a) k
  | add a b => add (replaced old new a) (replaced old new b)
  | sub a b => sub (replaced old new a) (replaced old new b)
  | mul a b => mul (replaced old new a) (replaced old new b)
  | div a b => div (replaced old new a) (replaced old new b)
  | t => bif t == old then new else t

theorem Term.value_replaced {values : Values K} {old new : Term} (h : old.value values = new.value values) (t) :
    (replaced old new t).value values = t.value values := by
  fun_induction replaced old new t <;> simp_all only [value, beq_iff_eq]

/-- What is known of the parameters. -/
structure Scalars where
  sizes : List Term
  divisors : List Term
  nonzero : List Term
  zeros : List Term
  /-- Parameters that the hypotheses fix, with their values. -/
  fixed : List (Term × Term)

def Scalars.filled (s : Scalars) (t : Term) : Term := s.fixed.foldr (fun pair => Term.replaced pair.1 pair.2) t

def Scalars.settled (s : Scalars) : Settled := reciprocals (s.nonzero.map s.filled) (s.divisors.map s.filled) []

def Scalars.isZero (s : Scalars) (t : Term) : Bool :=
  ((s.filled t).fraction s.settled).any fun f => f.top.beq' (.num 0) || s.zeros.any fun z =>
    ((s.filled z).fraction s.settled).any fun g => match g.top with
      | .add k m rest => k != 0 && isMultiple k m rest 100000 f.top
      | .num k => k != 0

structure Scalars.Hold (s : Scalars) (values : Values K) : Prop where
  nonzero : ∀ t ∈ s.nonzero, t.value values ≠ 0
  zeros : ∀ t ∈ s.zeros, t.value values = 0
  fixed : ∀ pair ∈ s.fixed, pair.1.value values = pair.2.value values

theorem Scalars.Hold.filled {s : Scalars} {values : Values K} (h : s.Hold values) (t) : (s.filled t).value values = t.value values :=
  List.foldrRecOn (motive := fun u : Term => u.value values = t.value values) s.fixed _ rfl fun _ same pair member =>
    (Term.value_replaced (h.fixed pair member) _).trans same

theorem Scalars.Hold.isZero {s : Scalars} {values : Values K} (h : s.Hold values) {t} (zero : s.isZero t = true) :
    t.value values = 0 := by
  have settled : s.settled.Holds values :=
    reciprocals_hold (List.forall_mem_map.2 fun t member => h.filled t ▸ h.nonzero t member) _ nofun
  simp only [Scalars.isZero, Option.any_eq_true, Bool.or_eq_true, List.any_eq_true, Poly.beq'_eq] at zero
  have ⟨f, found, why⟩ := zero
  have ⟨factors, equal⟩ := Term.fraction_sound settled found
  rw [h.filled] at equal
  refine (Field.of_mul_eq_zero (equal.symm.trans ?_)).resolve_right (product_nonzero factors)
  obtain e | ⟨z, member, g, found, multiple⟩ := why
  · exact e ▸ Ring.intCast_zero
  · have top := (Term.fraction_sound settled found).equal
    rw [h.filled, h.zeros z member, Semiring.zero_mul] at top
    split at multiple
    next e => simp only [Bool.and_eq_true, bne_iff_ne] at multiple; exact isMultiple_sound multiple.1 (e ▸ top) multiple.2
    next e => exact (whole_nonzero (bne_iff_ne.1 multiple) (e ▸ top :)).elim

/-! Linear combinations -/

abbrev Combination (α : Type) := List (Term × α)

namespace Combination
variable {α β : Type} {values : Values K}

def value (values : Values K) (meaning : α → K) : Combination α → K
  | [] => 0
  | (c, a) :: others => c.value values * meaning a + value values meaning others

def plus (same : α → α → Bool) (c : Term) (a : α) : Combination α → Combination α
  | [] => [(c, a)]
  | (d, b) :: others => bif same a b then (.add d c, b) :: others else (d, b) :: plus same c a others

theorem value_plus {meaning : α → K} {same} (sound : ∀ a b, same a b = true → meaning a = meaning b) (c a l) :
    value values meaning (plus same c a l) = c.value values * meaning a + value values meaning l := by
  induction l with
  | nil => rfl
  | cons entry _ ih =>
    cases h : same a entry.2 <;> simp only [plus, h, cond, value, Term.value, ih]
    · clear sound ih; grind
    · rw [sound _ _ h]; clear sound ih; grind

/-- Adds what `add` makes of each term. -/
def spread (l : Combination α) (add : Term → α → Combination β → Combination β) (onto : Combination β) : Combination β :=
  match l with
  | [] => onto
  | (c, a) :: others => add c a (spread others add onto)

theorem value_spread {meaning : α → K} {target : β → K} {add} (k : K)
    (sound : ∀ c a l, value values target (add c a l) = k * (c.value values * meaning a) + value values target l) (onto l) :
    value values target (spread l add onto) = k * value values meaning l + value values target onto := by
  induction l <;> simp only [spread, value, *] <;> clear sound <;> grind

theorem value_zero {s : Scalars} (h : s.Hold values) (meaning : α → K) {l : Combination α}
    (zero : l.all (s.isZero ·.1) = true) : value values meaning l = 0 := by
  induction l with
  | nil => rfl
  | cons _ _ ih =>
    simp only [List.all_cons, Bool.and_eq_true] at zero
    simp only [value, h.isZero zero.1, ih zero.2, Semiring.zero_mul, Semiring.add_zero]
end Combination

variable {law : Expectation K (Outcome Ω)} {L2 : SquareIntegrable law V} {sizes : List Term} (M : Model law L2 sizes)

/-- The kernel tells two numbers apart much faster than two trees. -/
def Vec.digest : Vec → Nat
  | zero => 0
  | named n => Nat.succ n
  | add u v | sub u v => Nat.add (Nat.mul 31 u.digest) v.digest
  | map n u | batch n _ u => Nat.add (Nat.mul 101 u.digest) (Nat.add n 50)
  | sample n u i | random n u i _ => Nat.add (Nat.mul 1009 u.digest) (Nat.add (Nat.mul 20 i) (Nat.add n 500))
  | neg u | scale _ u | mean _ u | expected u => Nat.mul 10007 u.digest

def Vec.same (u v : Vec) : Bool := Nat.beq u.digest v.digest && u == v

theorem Vec.eq_of_same {u v : Vec} (h : u.same v = true) : u = v := eq_of_beq (Bool.and_eq_true_iff.1 h).2

def Vec.collect (c : Term) (onto : Combination Vec) : Vec → Combination Vec
  | zero => onto
  | add u v => v.collect c (u.collect c onto)
  | sub u v => v.collect (.neg c) (u.collect c onto)
  | neg u => u.collect (.neg c) onto
  | scale d u => u.collect (.mul c d) onto
  | u => onto.plus same c u

def Vec.terms (u : Vec) : Combination Vec := u.collect (.num 1) []

/-- `F` is the inner product with a vector, or its mean. -/
theorem Vec.value_terms {values : Values K} (F : Vec → K) (zero : F .zero = 0) (add : ∀ u v, F (.add u v) = F u + F v)
    (sub : ∀ u v, F (.sub u v) = F u - F v) (neg : ∀ u, F (.neg u) = -F u) (scale : ∀ c u, F (.scale c u) = c.value values * F u)
    (u : Vec) : u.terms.value values F = F u := by
  suffices ∀ c onto, (u.collect c onto).value values F = c.value values * F u + onto.value values F from
    (this ..).trans (by show 1 * _ + 0 = _; rw [Semiring.one_mul, Semiring.add_zero])
  intro c onto
  fun_induction collect c onto u
  case case6 => exact Combination.value_plus (fun _ _ h => congrArg F (eq_of_same h)) ..
  all_goals simp only [*, Term.value]; clear zero add sub neg scale; grind

/-- The first of the points that equals u, or else u. -/
def Scalars.spelt (s : Scalars) (points : List Vec) (u : Vec) : Vec :=
  (points.find? fun p => p == u || (Vec.sub u p).terms.all (s.isZero ·.1)).getD u

theorem Scalars.Hold.spelt {s : Scalars} (h : s.Hold M.values) (points u) : (s.spelt points u).eval M = u.eval M := by
  unfold Scalars.spelt
  cases found : points.find? _ with
  | none => rfl
  | some p =>
    obtain e | zero := Bool.or_eq_true_iff.1 (List.find?_some found :)
    · exact congrArg _ (eq_of_beq e)
    · refine funext fun ω => InnerSpace.ext _ _ fun a => (AddCommGroup.sub_eq_zero_iff.1 ?_).symm
      rw [← sub_dot, ← Combination.value_zero h (fun w => ⟪Vec.eval M w ω, a⟫) zero]
      exact (Vec.value_terms (fun w => ⟪Vec.eval M w ω, a⟫) (zero_dot a) (fun _ _ => add_dot ..) (fun _ _ => sub_dot ..)
        (fun _ => neg_dot ..) (fun _ _ => scale_dot ..) (.sub u p)).symm

/-! The mean of a number, as a combination of the means of single products and values -/

theorem Model.mean_of {a b c : Number} (x y : K) (h : ∀ ω, x * b.eval M ω + y * c.eval M ω = a.eval M ω) :
    M.mean a = x * M.mean b + y * M.mean c :=
  ((M.draws.add (M.draws.scale x (b.has M)) (M.draws.scale y (c.has M))).of h rfl).2

theorem Model.mean_terms (u v : Vec) : u.terms.value M.values (fun a => M.mean (.dot a v)) = M.mean (.dot u v) := by
  refine Vec.value_terms (fun a => M.mean (.dot a v)) ?_ (fun a b => ?_) (fun a b => ?_) (fun a => ?_) (fun c a => ?_) u
  · exact ((M.draws.const 0).of (fun _ => (zero_dot _).symm) rfl).2
  · rw [M.mean_of (b := .dot a v) (c := .dot b v) 1 1 fun _ => by simp only [Number.eval, Vec.eval, add_dot]; grind]; grind
  · rw [M.mean_of (b := .dot a v) (c := .dot b v) 1 (-1) fun _ => by simp only [Number.eval, Vec.eval, sub_dot]; grind]; grind
  · rw [M.mean_of (b := .dot a v) (c := .dot a v) (-1) 0 fun _ => by simp only [Number.eval, Vec.eval, neg_dot]; grind]; grind
  · exact ((M.draws.scale _ ((Number.dot a v).has M)).of (fun _ => (scale_dot ..).symm) rfl).2

def Number.flipped : Number → Number
  | dot u v => dot v u
  | a => a

theorem Number.mean_flipped (a : Number) : M.mean a.flipped = M.mean a := by
  cases a <;> first | rfl | exact mean_comm ..

def Number.digest : Number → Nat
  | dot u v => Nat.mul (Nat.add u.digest 10000019) (Nat.add v.digest 10000019)
  | value _ u | sample _ u _ => Nat.succ u.digest
  | _ => 0

def Number.alike (a b : Number) : Bool := Nat.beq a.digest b.digest && match a, b with
  | dot u v, dot x y => (u.same x && v.same y) || (u.same y && v.same x)
  | a, b => a == b

theorem Number.mean_alike (a b : Number) (h : a.alike b = true) : M.mean a = M.mean b := by
  have h := (Bool.and_eq_true_iff.1 h).2
  split at h <;> simp only [Bool.or_eq_true, Bool.and_eq_true, beq_iff_eq] at h
  · obtain ⟨x, y⟩ | ⟨x, y⟩ := h <;> rw [Vec.eq_of_same x, Vec.eq_of_same y]; exact mean_comm ..
  · rw [h]

def Number.collect (point : Vec → Vec) (c : Term) (onto : Combination Number) : Number → Combination Number
  | const d => onto.plus alike (.mul c d) (const (.num 1))
  | add a b => b.collect point c (a.collect point c onto)
  | sub a b => b.collect point (.neg c) (a.collect point c onto)
  | neg a => a.collect point (.neg c) onto
  | scale d a | mul a d => a.collect point (.mul c d) onto
  | div a d => a.collect point (.div c d) onto
  | mean _ a | expected a => a.collect point c onto
  | value n u => onto.plus alike c (value n (point (u.simplified point)))
  | sample n u i => onto.plus alike c (sample n (point (u.simplified point)) i)
  | dot u v => (u.simplified point).terms.spread (onto := onto) fun x a onto =>
    (v.simplified point).terms.spread (onto := onto) fun y b onto => onto.plus alike (.mul (.mul c x) y) (dot a b)

theorem Number.value_collect {point} (same : ∀ u, (point u).eval M = u.eval M) (a : Number) (c onto) :
    (a.collect point c onto).value M.values M.mean = c.value M.values * M.mean a + onto.value M.values M.mean := by
  have plus := Combination.value_plus (values := M.values) (mean_alike M)
  have simple := Vec.eval_simplified M same
  induction a generalizing c onto <;> simp only [collect, Term.value, *]
  case const d =>
    rw [show M.mean (const d) = _ from (M.draws.const _).2, show M.mean (const (.num 1)) = 1 from (M.draws.const _).2]
    clear plus simple same; grind
  case value | sample => congr 2; exact congrArg law.mean (funext fun _ => by simp only [eval, same, simple])
  case mean S a _ => rw [show M.mean (mean S a) = _ from (M.draws.fubini _ (a.has M) ((a.finite M).at _)).2]
  case expected a _ => rw [show M.mean (expected a) = M.mean a from (M.draws.const _).2]
  case dot u v =>
    rw [Combination.value_spread (meaning := fun a => M.mean (dot a (v.simplified point))) (c.value M.values), M.mean_terms]
    · congr 2; exact congrArg law.mean (funext fun _ => by simp only [eval, simple])
    · intro x a l
      rw [Combination.value_spread (meaning := fun b => M.mean (dot b a)) (c.value M.values * x.value M.values),
        M.mean_terms, mean_comm, Semiring.mul_assoc]
      intro y b l; simp only [plus, Term.value, mean_comm M a, Semiring.mul_assoc]
  all_goals clear plus simple same
  case add a b x y => clear x y; rw [M.mean_of (a := add a b) (b := a) (c := b) 1 1 fun _ => by simp only [eval]; grind]; grind
  case sub a b x y => clear x y; rw [M.mean_of (a := sub a b) (b := a) (c := b) 1 (-1) fun _ => by simp only [eval]; grind]; grind
  case neg a x => clear x; rw [M.mean_of (a := neg a) (b := a) (c := a) (-1) 0 fun _ => by simp only [eval]; grind]; grind
  case scale d a x => rw [show M.mean (scale d a) = _ from (M.draws.scale _ (a.has M)).2, Semiring.mul_assoc]
  case mul a d x =>
    clear x; rw [M.mean_of (a := mul a d) (b := a) (c := a) (d.value M.values) 0 fun _ => by simp only [eval]; grind]; grind
  case div a d x =>
    clear x
    rw [M.mean_of (a := div a d) (b := a) (c := a) (d.value M.values)⁻¹ 0 fun _ => by
      simp only [eval, Field.div_eq_mul_inv]; generalize (d.value M.values)⁻¹ = r; grind, Field.div_eq_mul_inv]
    generalize (d.value M.values)⁻¹ = r; grind

/-- Changes the vectors of a single product or value, and the draw of its sample. -/
def Number.changed (vector point : Vec → Vec) (name : Nat → Nat) : Number → Number
  | dot u v => dot (vector u) (vector v)
  | value n u => value n (point (vector u))
  | sample n u i => sample n (point (vector u)) (name i)
  | a => a

def Number.vectors : Number → List Vec
  | dot u v => [u, v]
  | value _ u => [u]
  | sample _ u i => [.sample 0 .zero i, u]
  | _ => []

def Number.sources (a : Number) : List Draw := a.vectors.flatMap Vec.sources

/-- A draw is independent of its own batch, so where both occur it takes another name. -/
def Number.apart (a : Number) (k : Nat) : Number :=
  let σ := exchanged k (k + 12)
  bif a.sources.contains ⟨k, 1⟩ && a.sources.contains (draw k) && a.vectors.all (·.movable σ) then a.changed (.moved σ) id σ else a

theorem Number.mean_apart (a : Number) (k) : M.mean (a.apart k) = M.mean a := by
  have moved := M.draws.exchange _ (Draw.moved_back (exchanged_back k (k + 12))) (a.has M)
  simp only [apart, Bool.cond_eq_ite]; split
  case isFalse => rfl
  next h =>
    have each (u) (inside : u ∈ a.vectors) :=
      u.eval_moved M (exchanged_back k (k + 12)) (List.all_eq_true.1 (Bool.and_eq_true_iff.1 h).2 u inside)
    cases a
    case dot | value | sample =>
      simp only [vectors, List.forall_mem_cons] at each
      exact (moved.of (fun _ => by simp only [changed, eval, id, each] <;> rfl) rfl).2
    all_goals rfl

def Number.inOrder (a : Number) : Bool := a.sources.all fun s => Nat.beq s.name 0 && Nat.beq s.copy 0

/-- The draws have one law, so they may be numbered in the order in which they appear. -/
def Number.numbered (point : Vec → Vec) (a : Number) : Number := bif a.inOrder then a else
  (relabelled (fun a => namesOf (sources a)) (fun j k => changed (.renamed (exchanged j k)) id (exchanged j k)) (List.range 12) 0
    ((namesOf a.sources).foldl apart a)).changed (.simplified point) point id

theorem Number.mean_numbered {point} (same : ∀ u, (point u).eval M = u.eval M) (a : Number) :
    M.mean (a.numbered point) = M.mean a := by
  have simple (a : Number) : M.mean (a.changed (.simplified point) point id) = M.mean a :=
    congrArg law.mean (funext fun _ => by cases a <;> simp only [changed, eval, same, Vec.eval_simplified M same, id])
  unfold numbered; cases a.inOrder; rotate_left; rfl
  refine (simple _).trans <| (relabelled_keeps M.mean (fun j k a => ?_) ..).trans <|
    List.foldlRecOn (motive := fun b => M.mean b = M.mean a) _ _ rfl fun b same k _ => (b.mean_apart M k).trans same
  have moved := M.draws.exchange _ (Draw.renamed_back (exchanged_back j k)) (a.has M)
  cases a
  case dot | value | sample =>
    exact (moved.of (fun _ => by simp only [changed, eval, id, Vec.eval_renamed M (exchanged_back j k)] <;> rfl) rfl).2
  all_goals rfl

/-- Unbiasedness, independence and the variance of a batch. -/
def Number.reduced (sizes : List Term) (c : Term) : Number → Combination Number
  | sample n u i => [(c, bif u.sources.contains (draw i) then sample n u i else value n u)]
  | dot x y => match sharedPart x y with
    | a@(dot (.batch b names u) (.batch b' names' v)) =>
      bif b == b' && names == names' && u.before names && v.before names then
        let share := Term.div (.num 1) (sizes.getD b (.num 1))
        [(.mul c share, dot u v), (.mul c (.sub (.num 1) share), sharedPart (u.averaged (names.contains ·.name)) v)]
      else [(c, a)]
    | a => [(c, a)]
  | a => [(c, a)]

theorem Number.value_reduced (c) (a : Number) : (a.reduced sizes c).value M.values M.mean = c.value M.values * M.mean a := by
  have single (a) : Combination.value M.values M.mean [(c, a)] = c.value M.values * M.mean a := Semiring.add_zero _
  unfold reduced; split
  next n u i =>
    rw [single]; cases h : u.sources.contains (draw i)
    case true => rfl
    refine congrArg _ (M.draws.fubini (only [draw i]) ((sample n u i).has M) fun ω => ?_).2
    simpa only [eval, cond, (u.depends M).fixed (Vec.apart_from h), redraw_own] using (M.function n).unbiased _ _
  next x y =>
    rw [← mean_sharedPart]; generalize sharedPart x y = shared; split
    next b names u b' names' v =>
      rw [Bool.cond_eq_ite]; split
      next h =>
        simp only [Bool.and_eq_true, beq_iff_eq] at h
        obtain ⟨⟨⟨rfl, rfl⟩, hu⟩, hv⟩ := h
        simp only [Combination.value, Term.value, mean_sharedPart, mean_batches M hu hv, (M.sizes.spec b).1]
        generalize 1 / (M.sizes.get b : K) = share; clear single; grind
      next => exact single _
    next => exact single _
  next => exact single _

/-- `points` are those that are written in several ways. -/
def Scalars.hasMeanZero (s : Scalars) (points : List Vec) (a : Number) : Bool :=
  let point := s.spelt (points.foldl (fun known p => p.simplified (s.spelt known) :: known) []).reverse
  let add c (b : Number) onto := Combination.plus (fun (x : Number) y => x.alike y || (!x.inOrder && (x.flipped.numbered point).alike y)) c (b.numbered point) onto
  ((a.collect point (.num 1) []).spread (fun c (b : Number) onto => (b.reduced s.sizes c).spread add onto) []).all (s.isZero ·.1)

theorem Scalars.Hold.hasMeanZero {s : Scalars} (M : Model law L2 s.sizes) (h : s.Hold M.values) {points a}
    (checked : s.hasMeanZero points a = true) : M.mean a = 0 := by
  have zero := Combination.value_zero h M.mean checked
  rw [Combination.value_spread (meaning := M.mean) 1, Number.value_collect M (h.spelt M _)] at zero
  · simpa only [Combination.value, Term.value, Semiring.one_mul, Semiring.add_zero] using zero
  · intro c b l
    rw [Combination.value_spread (meaning := M.mean) 1, Number.value_reduced]
    intro c b l
    rw [Combination.value_plus, Number.mean_numbered M (h.spelt M _), Semiring.one_mul]
    intro x y same
    obtain e | e := Bool.or_eq_true_iff.1 same; exact x.mean_alike M y e
    rw [← Number.mean_alike M _ y (Bool.and_eq_true_iff.1 e).2, Number.mean_numbered M (h.spelt M _), Number.mean_flipped]

/-! The terms of a certificate -/

def Model.Nonnegative (a : Number) : Prop := 0 ≤ M.mean a

theorem Model.always {a : Number} (h : ∀ ω, 0 ≤ a.eval M ω) : M.Nonnegative a := M.draws.mono (M.draws.const 0) (a.has M) h

theorem Model.fact (low high : Number) (h : ∀ ω, low.eval M ω ≤ high.eval M ω) : M.Nonnegative (.sub high low) :=
  M.always fun ω => OrderedAdd.sub_nonneg_iff.2 (h ω)

theorem Model.square (u : Vec) : M.Nonnegative (.norm2 u) := M.always fun _ => InnerSpace.nonneg _

theorem Model.constant (c : Term) (h : 0 ≤ c.value M.values) : M.Nonnegative (.const c) := M.always fun _ => h

theorem Model.equation (u v partner : Vec) (h : ∀ ω, u.eval M ω = v.eval M ω) : M.Nonnegative (.dot (.sub u v) partner) :=
  M.always fun ω => by simp only [Number.eval, Vec.eval, h, sub_dot]; clear h; grind

theorem Model.weighted (c : Term) (sign : 0 ≤ c.value M.values) {a} (h : M.Nonnegative a) : M.Nonnegative (.scale c a) :=
  le_of_le_of_eq (mul_nonneg sign h) (M.draws.scale _ (a.has M)).2.symm

theorem Model.both {a b} (x : M.Nonnegative a) (y : M.Nonnegative b) : M.Nonnegative (.add a b) :=
  le_of_le_of_eq (add_nonneg x y) (M.draws.add (a.has M) (b.has M)).2.symm

theorem Model.mean_sub (a b) : M.mean (.sub a b) = M.mean a - M.mean b := by
  rw [M.mean_of (b := a) (c := b) 1 (-1) fun _ => by simp only [Number.eval]; grind]; grind

/-- A vector with E‖u‖² ≤ 0 is orthogonal to all. -/
theorem Model.vanishing {u : Vec} (h : M.Nonnegative (.sub (.const (.num 0)) (.norm2 u))) (partner : Vec) :
    M.Nonnegative (.dot u partner) := by
  have flat : M.mean (.dot u u) = 0 := le_antisymm
    (by rwa [Nonnegative, mean_sub, show M.mean (.const (.num 0)) = 0 from (M.draws.const 0).2, OrderedAdd.sub_nonneg_iff] at h) (M.square u)
  have bound (k : K) : 0 ≤ k * k * M.mean (.dot u u) + (2 * k * M.mean (.dot u partner) + M.mean (.dot partner partner)) :=
    M.draws.mono (M.draws.const 0) (M.draws.add (M.draws.scale _ (Number.has M _))
      (M.draws.add (M.draws.scale _ (Number.has M _)) (Number.has M _))) fun ω =>
      le_of_le_of_eq (InnerSpace.nonneg (k ⬝ u.eval M ω + partner.eval M ω)) (by
        simp only [Number.eval]; expand; rw [dot_comm (partner.eval M ω) (u.eval M ω)]; clear h flat; grind)
  have length : 0 ≤ M.mean (.dot partner partner) := M.square partner
  rw [Nonnegative]; simp only [flat, Semiring.mul_zero] at bound; clear h flat
  generalize M.mean (.dot u partner) = x, M.mean (.dot partner partner) = y at *
  refine Classical.byContradiction fun negative => ?_
  have := bound (-(y + 1) / x)
  rw [Semiring.mul_assoc, Field.div_mul_cancel (by clear bound this; grind)] at this
  clear bound; grind

theorem Model.identity {s : Scalars} (M : Model law L2 s.sizes) (h : s.Hold M.values) (points) (goal) {right}
    (sign : M.Nonnegative right) (checked : s.hasMeanZero points (.sub goal right) = true) : M.Nonnegative goal :=
  le_of_le_of_eq sign (AddCommGroup.sub_eq_zero_iff.1 (M.mean_sub .. ▸ h.hasMeanZero M checked)).symm

/-- For two numbers that are not random. -/
theorem Model.conclude {low high : Number} (h : M.Nonnegative (.sub high low)) {a b : K}
    (left : ∀ ω, low.eval M ω = a) (right : ∀ ω, high.eval M ω = b) : a ≤ b := by
  rwa [Nonnegative, mean_sub, mean, mean, funext left, funext right, (M.draws.const _).2, (M.draws.const _).2,
    OrderedAdd.sub_nonneg_iff] at h

/-! What a proof takes from `certified` -/

theorem nonzero_of_square {a : K} (h : 0 < a ^ 2) : a ≠ 0 := fun zero => by subst zero; grind

theorem sign_cases (a : K) : 0 ≤ a ∨ a < 0 := by grind

theorem and_others {α : Type} {p : α → Prop} {t l} (first : p t) (others : ∀ t ∈ l, p t) : ∀ s ∈ t :: l, p s :=
  List.forall_mem_cons.2 ⟨first, others⟩

theorem positive_entry {values : Values K} {l : List Term} (h : ∀ x ∈ l.map (Term.value values), 0 < x) (n : Nat) {a b}
    (found : l[n]? = some (.sub b a)) : a.value values < b.value values :=
  OrderedAdd.sub_pos_iff.1 (h _ (List.mem_map_of_mem (List.mem_of_getElem? found)))

theorem nonnegative_entry {values : Values K} {l : List Term} (h : ∀ x ∈ l.map (Term.value values), 0 ≤ x) (n : Nat) {a b}
    (found : l[n]? = some (.sub b a)) : a.value values ≤ b.value values :=
  OrderedAdd.sub_nonneg_iff.1 (h _ (List.mem_map_of_mem (List.mem_of_getElem? found)))

end Identities
