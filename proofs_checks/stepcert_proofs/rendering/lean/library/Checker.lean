/-! The checker of a whole certificate: hypotheses, case splits and goals. `certified` says that it is sound. -/
section Checker

open CommRing (Poly)
variable {values : Values K}

/-- The term is ≥ 0, or > 0. -/
structure Comparison where
  strict : Bool
  term : Term

def Comparison.Holds (values : Values K) (c : Comparison) : Prop := Signed c.strict (c.term.value values)

inductive Condition
  | lt (a b : Term) | le (a b : Term) | eq (a b : Term) | and (a b : Condition) | or (a b : Condition) | always

def Condition.Holds (values : Values K) : Condition → Prop
  | lt a b => a.value values < b.value values
  | le a b => a.value values ≤ b.value values
  | eq a b => a.value values = b.value values
  | and a b => a.Holds values ∧ b.Holds values
  | or a b => a.Holds values ∨ b.Holds values
  | always => True

def Term.minimands : Term → List Term
  | min a b => a.minimands ++ b.minimands
  | t => [t]

def Term.maximands : Term → List Term
  | max a b => a.maximands ++ b.maximands
  | t => [t]

/-- To lie below a minimum is to lie below each of its parts; likewise above a maximum. -/
def below (strict : Bool) (a b : Term) : List Comparison :=
  b.minimands.flatMap fun high => a.maximands.map fun low => ⟨strict, .sub high low⟩

theorem below_sound {strict} {a b : Term} (h : Signed strict (b.value values - a.value values)) :
    ∀ c ∈ below strict a b, c.Holds values := by
  have lower : ∀ t ∈ b.minimands, b.value values ≤ t.value values := by
    clear h; fun_induction Term.minimands b <;> grind [Term.value, min_def]
  have upper : ∀ t ∈ a.maximands, t.value values ≤ a.value values := by
    clear h lower; fun_induction Term.maximands a <;> grind [Term.value, max_def]
  simp only [below, List.forall_mem_flatMap, List.forall_mem_map]
  intro high hb low ha
  have := lower high hb; have := upper low ha
  clear lower upper
  simp only [Comparison.Holds, Signed, Term.value] at h ⊢; grind

/-- The condition as an `or` of `and`s. -/
def Condition.alternatives : Condition → List (List Comparison)
  | lt a b => [below true a b]
  | le a b => [below false a b]
  | eq a b => [below false a b ++ below false b a]
  | and a b => a.alternatives.flatMap fun first => b.alternatives.map (first ++ ·)
  | or a b => a.alternatives ++ b.alternatives
  | always => [[]]

theorem Condition.alternatives_sound {condition : Condition} (h : condition.Holds values) :
    ∃ chosen ∈ condition.alternatives, ∀ c ∈ chosen, c.Holds values := by
  have weak {a b : Term} (h : a.value values ≤ b.value values) :=
    below_sound (strict := false) (OrderedAdd.sub_nonneg_iff.2 h)
  induction condition with
  | lt => exact ⟨_, .head _, below_sound (OrderedAdd.sub_pos_iff.2 h)⟩
  | le => exact ⟨_, .head _, weak h⟩
  | eq => exact ⟨_, .head _, List.forall_mem_append.2 ⟨weak (le_of_eq h), weak (le_of_eq h.symm)⟩⟩
  | and _ _ ha hb =>
    have ⟨x, mx, hx⟩ := ha h.1
    have ⟨y, my, hy⟩ := hb h.2
    exact ⟨x ++ y, List.mem_flatMap.2 ⟨x, mx, List.mem_map_of_mem my⟩, List.forall_mem_append.2 ⟨hx, hy⟩⟩
  | or _ _ ha hb =>
    exact h.elim (fun h => (ha h).imp fun _ x => ⟨List.mem_append_left _ x.1, x.2⟩)
      fun h => (hb h).imp fun _ x => ⟨List.mem_append_right _ x.1, x.2⟩
  | always => exact ⟨_, .head _, nofun⟩

theorem IsSqrt.bounds {sqrt : K → K} (h : IsSqrt sqrt) (a : K) :
    0 ≤ sqrt a ∧ 0 ≤ sqrt a ^ 2 - a ∧ 0 ≤ max 0 a - sqrt a ^ 2 := by
  refine ⟨(h a).1, ?_⟩
  rw [(h a).2]; clear h; grind [max_def]

/-- One side of a minimum, maximum or absolute value, and the difference that must be ≥ 0 for it to be the value. -/
def Term.branch : Term → Bool → Option (Term × Term)
  | min a b, true => some (a, sub b a)
  | min a b, false => some (b, sub a b)
  | max a b, true => some (a, sub a b)
  | max a b, false => some (b, sub b a)
  | abs a, true => some (a, a)
  | abs a, false => some (neg a, neg a)
  | _, _ => none

theorem Term.branch_sound {t part lead : Term} {first} (h : t.branch first = some (part, lead))
    (ahead : 0 ≤ lead.value values) : t.value values = part.value values := by
  unfold branch at h
  split at h <;> cases h <;> simp only [value, _root_.abs, min_def, max_def] at ahead ⊢ <;> grind

/-- What is known in one case. -/
structure Case where
  given : List Comparison
  facts : List Fact := []
  settled : Settled := []

structure Case.Holds (values : Values K) (case : Case) : Prop where
  given : ∀ c ∈ case.given, c.Holds values
  facts : ∀ f ∈ case.facts, f.Holds values
  settled : case.settled.Holds values

def Case.assuming (case : Case) (fact : Fact) : Case := { case with facts := fact :: case.facts }
def Case.settling (case : Case) (t : Term) (f : Fraction) : Case := { case with settled := (t, f) :: case.settled }

variable {case : Case}

theorem Case.Holds.assuming (h : case.Holds values) {fact : Fact} (new : fact.Holds values) :
    (case.assuming fact).Holds values := ⟨h.given, List.forall_mem_cons.2 ⟨new, h.facts⟩, h.settled⟩

theorem Case.Holds.settling (h : case.Holds values) {t : Term} {f : Fraction} (new : f.Is values (t.value values)) :
    (case.settling t f).Holds values := ⟨h.given, h.facts, List.forall_mem_cons.2 ⟨new, h.settled⟩⟩

/-- Whether the term is what `top` shows to be ≥ 0 or > 0, divided by what `bottom` shows to be > 0. -/
def Case.shows (case : Case) (goal : Comparison) (top bottom : Proof) : Bool :=
  (top.shows case.facts).any fun fact => (bottom.positive case.facts).any fun divisor =>
    (fact.strict || !goal.strict) && goal.term.isRatio case.settled fact.poly divisor

theorem Case.Holds.shows (h : case.Holds values) {goal top bottom} (shown : case.shows goal top bottom = true) :
    goal.Holds values := by
  simp only [Case.shows, Option.any_eq_true, Bool.and_eq_true] at shown
  obtain ⟨⟨_, strict⟩, fact, _, divisor, enough, ratio⟩ := shown
  have sign : Signed strict _ := Proof.sound fact h.facts
  rw [Term.isRatio_sound h.settled ratio, signed_mul (Proof.positive_sound divisor h.facts)] at sign
  obtain ⟨wanted, _⟩ := goal
  cases wanted
  · exact sign.nonneg
  · cases strict; cases enough; exact sign

inductive Step
  /-- A hypothesis, cleared of its positive denominator. -/
  | use (index : Nat) (top : Poly) (bottom : Proof)
  | lemma (proof : Proof)
  /-- The reciprocal of the divisor is `top` over the product of these positive factors. -/
  | invert (divisor : Term) (top : Poly) (factors : List Proof)
  /-- A minimum, maximum or absolute value is its first side, or its second. -/
  | choose (term : Term) (first : Bool) (top bottom : Proof)

def Step.apply (case : Case) : Step → Option Case
  | use index top bottom => case.given[index]?.bind fun c => (bottom.positive case.facts).bind fun divisor =>
    provided (c.term.isRatio case.settled top divisor) (case.assuming ⟨top, c.strict⟩)
  | lemma proof => (proof.shows case.facts).map case.assuming
  | invert divisor top factors =>
    let bottom := factors.filterMap (·.positive case.facts)
    provided (divisor.isRatio case.settled (product bottom) top) (case.settling (.div (.num 1) divisor) ⟨top, bottom⟩)
  | choose term first top bottom => (term.branch first).bind fun side => (side.1.fraction case.settled).bind fun f =>
    provided (case.shows ⟨false, side.2⟩ top bottom) (case.settling term f)

theorem Step.sound {step : Step} {next} (h : case.Holds values) (applied : step.apply case = some next) :
    next.Holds values := by
  cases step <;> simp only [apply, Option.bind_eq_some_iff, Option.map_eq_some_iff, provided_eq] at applied
  case use =>
    obtain ⟨c, found, _, divisor, ratio, rfl⟩ := applied
    refine h.assuming ?_
    rw [Fact.Holds, Term.isRatio_sound h.settled ratio, signed_mul (Proof.positive_sound divisor h.facts)]
    exact h.given c (List.mem_of_getElem? found)
  case lemma => obtain ⟨_, shown, rfl⟩ := applied; exact h.assuming (Proof.sound shown h.facts)
  case invert factors =>
    obtain ⟨ratio, rfl⟩ := applied
    have each : ∀ p ∈ factors.filterMap (·.positive case.facts), p.denote values ≠ 0 := fun _ member =>
      have ⟨_, _, shown⟩ := List.mem_filterMap.1 member
      Preorder.ne_of_gt (Proof.positive_sound shown h.facts)
    refine h.settling ⟨each, ?_⟩
    have nonzero := product_nonzero each
    simp only [Term.isRatio_sound h.settled ratio, Term.value] at nonzero ⊢
    clear each ratio; grind
  case choose =>
    obtain ⟨_, side, _, found, ahead, rfl⟩ := applied
    exact h.settling (Term.branch_sound side (h.shows ahead) ▸ Term.fraction_sound h.settled found)

inductive Argument
  | step (first : Step) (rest : Argument)
  | split (on : Poly) (nonnegative negative : Argument)
  | contradiction (falsehood : Proof)
  /-- The next goal is `top / bottom`. -/
  | goal (top bottom : Proof) (rest : Argument)
  | done

def Argument.after (steps : List Step) (rest : Argument) : Argument := steps.foldr .step rest

def Argument.proves (case : Case) (goals : List Comparison) : Argument → Bool
  | step first rest => (first.apply case).any fun next => rest.proves next goals
  | split on a b => a.proves (case.assuming ⟨on, false⟩) goals && b.proves (case.assuming ⟨on.mulConst_k (-1), true⟩) goals
  | contradiction falsehood => (falsehood.shows case.facts).any Fact.isFalse
  | goal top bottom rest => goals.head?.any (case.shows · top bottom) && rest.proves case goals.tail
  | done => goals.isEmpty

theorem Argument.sound {argument : Argument} {goals} (h : case.Holds values) (proved : argument.proves case goals = true) :
    ∀ goal ∈ goals, goal.Holds values := by
  induction argument generalizing case goals <;> simp only [proves, Option.any_eq_true, Bool.and_eq_true] at proved
  case step ih => have ⟨_, applied, rest⟩ := proved; exact ih (Step.sound h applied) rest
  case split on _ _ ha hb =>
    exact (Fact.either on).elim (fun side => ha (h.assuming side) proved.1) fun side => hb (h.assuming side) proved.2
  case contradiction => have ⟨_, shown, wrong⟩ := proved; exact (Fact.not_holds wrong (Proof.sound shown h.facts)).elim
  case goal ih =>
    obtain _ | ⟨first, others⟩ := goals
    · nofun
    · obtain ⟨⟨_, ⟨⟩, shown⟩, rest⟩ := proved
      exact List.forall_mem_cons.2 ⟨h.shows shown, ih h rest⟩
  case done => rw [List.isEmpty_iff.1 proved]; nofun

def accepts (hypotheses : Condition) (positive nonnegative : List Term) (arguments : List Argument) : Bool :=
  hypotheses.alternatives.zipIdx.all fun (given, index) => arguments[index]?.any
    (·.proves { given } (positive.map (⟨true, ·⟩) ++ nonnegative.map (⟨false, ·⟩)))

theorem certified (values : Values K) {hypotheses positive nonnegative arguments}
    (accepted : accepts hypotheses positive nonnegative arguments = true) (h : hypotheses.Holds values) :
    (∀ x ∈ positive.map (Term.value values), 0 < x) ∧ ∀ x ∈ nonnegative.map (Term.value values), 0 ≤ x := by
  have ⟨given, member, holds⟩ := hypotheses.alternatives_sound h
  have ⟨index, found⟩ := List.getElem?_of_mem member
  have ⟨_, _, proved⟩ := (Option.any_eq_true ..).1 <|
    List.all_eq_true.1 accepted (given, index) (List.mem_zipIdx_iff_getElem?.2 found)
  have := Argument.sound (case := { given }) ⟨holds, nofun, nofun⟩ proved
  simp only [List.forall_mem_append, List.forall_mem_map] at this ⊢
  exact this

end Checker
