/-! Means and batches are moved inwards, as far as unbiasedness and independence allow. -/
section Normal

variable {law : Expectation K (Outcome Ω)} {L2 : SquareIntegrable law V} {terms : List Term} (M : Model law L2 terms)

def exchanged (j k n : Nat) : Nat := bif n.beq j then k else bif n.beq k then j else n

theorem exchanged_back (j k n) : exchanged j k (exchanged j k n) = n := by
  simp only [exchanged, Bool.cond_eq_ite, Nat.beq_eq]; grind

def namesOf (sources : List Draw) : List Nat := (sources.map (·.name)).eraseDups

/-- Gives the names that `pick` lists the names `targets` in turn, by exchanges. -/
def relabelled {α : Type} (pick : α → List Nat) (exchange : Nat → Nat → α → α) : List Nat → Nat → α → α
  | [], _, a => a
  | j :: targets, place, a => match (pick a)[place]? with
    | none => a
    | some k => relabelled pick exchange targets (place + 1) (bif j.beq k then a else exchange j k a)

theorem relabelled_keeps {α β : Type} (meaning : α → β) {pick exchange} (keeps : ∀ j k a, meaning (exchange j k a) = meaning a)
    (targets place a) : meaning (relabelled pick exchange targets place a) = meaning a := by
  fun_induction relabelled pick exchange targets place a <;> simp_all [Bool.cond_eq_ite, apply_ite meaning]

def Vec.ignores (names : List Nat) (u : Vec) : Bool := u.sources.all (!names.contains ·.name)

theorem Vec.eval_ignores {names} {u : Vec} (h : u.ignores names = true) {move : Draw → Draw}
    (stays : ∀ i, i.name ∉ names → move i = i) (ω) : u.eval M (ω ∘ move) = u.eval M ω :=
  u.depends M _ _ fun i used => congrArg ω (stays i (by simpa [Draw.source] using List.all_eq_true.1 h _ used))

/-- The draws that a mean binds take the first names that are free. -/
def Vec.tidy (u : Vec) : Vec :=
  relabelled (fun | .mean S _ => namesOf S | _ => []) (fun j k u => bif u.ignores [j, k] then u.renamed (exchanged j k) else u)
    ((List.range 12).filter fun j => u.ignores [j]) 0 u

theorem Vec.eval_tidy (u : Vec) : u.tidy.eval M = u.eval M := relabelled_keeps (Vec.eval M) (fun j k u => by
  cases h : u.ignores [j, k]; rfl
  refine (u.eval_renamed M (exchanged_back j k)).trans (funext (u.eval_ignores M h fun i other => ?_))
  simp_all [Draw.renamed, exchanged, Bool.cond_eq_ite]) ..

def Vec.wrapped (S : Draw → Bool) (u : Vec) : Vec :=
  match (u.sources.filter S).eraseDups with
  | [] => u
  | s :: more => (Vec.mean (s :: more) u).tidy

theorem Vec.eval_wrapped (S) (u : Vec) : (u.wrapped S).eval M = law.over (S ·.source) (u.eval M) := by
  have agree (i : Draw) (used : i.source ∈ u.sources) : only (u.sources.filter S).eraseDups i = S i.source := by
    simp [only, used]
  unfold wrapped; split <;> rename_i e <;> rw [e] at agree
  · exact (M.draws.over_fixed (u.depends M) fun i used => (agree i used).symm).symm
  · exact (eval_tidy M _).trans ((u.depends M).same_over agree)

/-- The mean over a batch, of each term. -/
def Vec.batched (b : Nat) (names : List Nat) : Vec → Vec
  | add u v => add (u.batched b names) (v.batched b names)
  | sub u v => sub (u.batched b names) (v.batched b names)
  | neg u => neg (u.batched b names)
  | scale c u => scale c (u.batched b names)
  | u => bif u.ignores names then u else batch b names u

theorem copy_stays (names n) (i : Draw) (other : i.name ∉ names) : copy names n i = i := by simp [copy, other]

theorem sum_neg (n) (f : Nat → K) : sum n (fun k => -f k) = -sum n f := by
  simpa only [← Ring.neg_eq_neg_one_mul] using sum_scale n (-1) f

theorem Vec.eval_batched (b names) (u : Vec) : (u.batched b names).eval M = (batch b names u).eval M := by
  fun_induction batched b names u <;> refine funext fun ω => InnerSpace.ext _ _ fun a => ?_
  case case6 => rfl
  case case5 u _ _ _ _ h =>
    have := (M.sizes.spec b).2
    simp only [eval, u.eval_ignores M h (copy_stays names _), scale_dot, sum_dot, sum_const]
    generalize (M.sizes.get b : K) = size at this; generalize ⟪u.eval M ω, a⟫ = x
    rw [← Semiring.mul_assoc, Field.div_mul_cancel this, Semiring.one_mul]
  all_goals
    simp only [eval, *, add_dot, sub_dot, neg_dot, scale_dot, sum_dot, Ring.sub_eq_add_neg, sum_add, sum_scale, sum_neg]
    generalize 1 / (M.sizes.get b : K) = share; grind

/-- It does not depend on the batch of these draws. -/
def Vec.before (names : List Nat) (u : Vec) : Bool := u.sources.all fun s => !names.contains s.name || s.copy == 0

theorem Vec.before_spec {names} {u : Vec} (h : u.before names = true) {name k}
    (used : (Draw.mk name (k + 1)).source ∈ u.sources) : name ∉ names := by
  simpa [Draw.source] using List.all_eq_true.1 h _ used

/-- The mean over the sources S. -/
def Vec.averaged (S : Draw → Bool) : Vec → Vec
  | add u v => add (u.averaged S) (v.averaged S)
  | sub u v => sub (u.averaged S) (v.averaged S)
  | neg u => neg (u.averaged S)
  | scale c u => scale c (u.averaged S)
  | sample n u i => (bif S (draw i) && !u.sources.contains (draw i) then map n u else sample n u i).wrapped S
  | mean T u => u.averaged fun s => S s || T.contains s
  | batch b names u => bif u.before names
    then (u.averaged fun s => bif names.contains s.name then S ⟨s.name, 1⟩ else S s).batched b names
    else (batch b names u).wrapped S
  | u => u.wrapped S

theorem Vec.apart_from {u : Vec} {i} (free : u.sources.contains (draw i) = false) (j : Draw) (used : j.source ∈ u.sources) :
    only [draw i] j = false := by
  simp only [only, List.contains_eq_mem, decide_eq_false_iff_not, List.mem_singleton] at free ⊢
  exact fun e => free (e ▸ used)

theorem redraw_own (i) (ω ω' : Outcome Ω) : redraw (only [draw i]) ω ω' (draw i) = ω' (draw i) := by
  simp [redraw, only, Draw.source, draw]

theorem Vec.eval_averaged (S) (u : Vec) : (u.averaged S).eval M = law.over (S ·.source) (u.eval M) := by
  induction u generalizing S <;> simp only [averaged, eval_wrapped]
  case add u v x y => exact funext fun ω => by simp only [eval, x, y]; exact (M.draws.over_add (u.finite M) (v.finite M) ω).symm
  case scale c u x => exact funext fun ω => by simp only [eval, x]; exact (M.draws.over_scale _ (u.finite M) ω).symm
  case neg u x =>
    funext ω; show _ = law.over _ (fun _ => -_) ω
    simp only [eval, x, neg_as_scale, M.draws.over_scale _ (u.finite M)]
  case sub u v x y =>
    funext ω; show _ = law.over _ (fun _ => _ - _) ω
    simp only [eval, x, y, sub_as_add, M.draws.over_add (u.finite M) (L2.scale _ (v.finite M)), M.draws.over_scale _ (v.finite M)]
  case mean T u x => exact (x _).trans (M.draws.over_over (T := only T) (u.finite M)).symm
  case sample n u i _ =>
    cases h : S (draw i) && !u.sources.contains (draw i); rfl
    simp only [Bool.and_eq_true, Bool.not_eq_true'] at h
    have unbiased : law.over (only [draw i]) ((sample n u i).eval M) = (map n u).eval M :=
      funext fun ω => Expectation.HasVector.eq <| by
        simpa only [eval, (u.depends M).fixed (apart_from h.2), redraw_own] using (M.map n).unbiased _ _
    rw [cond, ← unbiased, M.draws.over_over (finite M _)]
    refine congrArg (law.over · _) (funext fun j => ?_)
    by_cases e : j.source = draw i <;> simp [only, e, h.1]
  case batch b names u x =>
    cases h : u.before names; exact eval_wrapped ..
    funext ω; show (batched ..).eval M ω = law.over _ (fun _ => _ ⬝ _) ω
    have each (n) := L2.exchange _ (copy_copy names n) (u.finite M)
    rw [eval_batched, M.draws.over_scale _ (L2.sum _ each), M.draws.over_sum _ each]
    refine congrArg (_ ⬝ sum _ ·) (funext fun n => ?_)
    rw [M.draws.over_exchange (copy_copy names n) (u.finite M), x]
    refine congrFun ((u.depends M).same_over fun i used => ?_) _
    obtain ⟨name, _ | k⟩ := i
    · by_cases inside : name ∈ names <;> simp [copy, Draw.source, inside]
    · simp [copy, Draw.source, before_spec h used]

/-- `point` may write each point in another way. -/
def Vec.simplified (point : Vec → Vec) : Vec → Vec
  | zero => zero
  | named n => named n
  | add u v => add (u.simplified point) (v.simplified point)
  | sub u v => sub (u.simplified point) (v.simplified point)
  | neg u => neg (u.simplified point)
  | scale c u => scale c (u.simplified point)
  | map n u => map n (point (u.simplified point))
  | sample n u i => sample n (point (u.simplified point)) i
  | random n u i more => random n (point (u.simplified point)) i more
  | mean S u => (u.simplified point).averaged S.contains
  | expected u => (u.simplified point).averaged fun _ => true
  | batch b names u => (u.simplified point).batched b names

theorem Vec.eval_simplified {point} (same : ∀ u, (point u).eval M = u.eval M) (u : Vec) :
    (u.simplified point).eval M = u.eval M := by
  induction u <;> funext ω <;> simp only [simplified, eval_averaged, eval_batched, eval, *] <;> rfl

/-! Inner products -/

/-- Each side is averaged over the draws on which the other does not depend. -/
def sharedPart (u v : Vec) : Number :=
  let first := u.averaged (!v.sources.contains ·)
  .dot first (v.averaged (!first.sources.contains ·))

theorem mean_comm (u v : Vec) : M.mean (.dot u v) = M.mean (.dot v u) := congrArg law.mean (funext fun _ => dot_comm ..)

theorem mean_averaged {S} (u v : Vec) (apart : ∀ s ∈ v.sources, S s = false) : M.mean (.dot (u.averaged S) v) = M.mean (.dot u v) := by
  show E[ω ∼ law, ⟪(u.averaged S).eval M ω, _⟫] = _
  rw [Vec.eval_averaged]
  exact M.draws.average_first (u.finite M) (v.finite M) (v.depends M) fun _ => apart _

theorem mean_sharedPart (u v : Vec) : M.mean (sharedPart u v) = M.mean (.dot u v) := by
  rw [sharedPart, mean_comm, mean_averaged M _ _ (by simp), mean_comm, mean_averaged M _ _ (by simp)]

/-- Two different copies are independent. -/
theorem mean_copies {names} {u v : Vec} (hu : u.before names = true) (hv : v.before names = true) (n m : Nat) :
    law.Has (fun ω => ⟪u.eval M (ω ∘ copy names n), v.eval M (ω ∘ copy names m)⟫)
      (if m = n then M.mean (.dot u v) else M.mean (.dot (u.averaged (names.contains ·.name)) v)) := by
  split
  next e => exact e ▸ M.draws.exchange _ (copy_copy names m) ((Number.dot u v).has M)
  next other =>
    refine (M.draws.exchange _ (copy_copy names m) (f := fun ω => ⟪u.eval M (ω ∘ copy names n), v.eval M ω⟫)
      ⟨(M.draws.whole (L2.dot (L2.exchange _ (copy_copy names n) (u.finite M)) (v.finite M))).1, ?_⟩).of (fun ω => ?_) rfl
    · rw [← M.draws.average_first (S := fun i => names.contains i.name && i.copy != 0)
        (L2.exchange _ (copy_copy names n) (u.finite M)) (v.finite M) (v.depends M)]
      · refine congrArg law.mean (funext fun ω => congrArg (⟪·, _⟫) ?_)
        rw [M.draws.over_exchange (copy_copy names n) (u.finite M), Vec.eval_averaged,
          (u.depends M).same_over (T := fun i => names.contains i.name)]
        · exact (u.depends M).over _ _ fun i used => congrArg ω (copy_stays _ _ _ (by simpa using used.2))
        · rintro ⟨name, _ | k⟩ used
          · by_cases inside : name ∈ names <;> simp [copy, inside]
          · simp [copy, Vec.before_spec hu used]
      · rintro ⟨name, _ | k⟩ used
        · simp
        · simp [Vec.before_spec hv used]
    · refine congrArg (⟪·, _⟫) (u.depends M _ _ ?_)
      rintro ⟨name, _ | k⟩ used
      · by_cases inside : name ∈ names <;> simp [copy, inside, Ne.symm other]
      · simp [copy, Vec.before_spec hu used]

theorem mean_batches {names} {u v : Vec} (hu : u.before names = true) (hv : v.before names = true) (b) :
    M.mean (.dot (.batch b names u) (.batch b names v)) = 1 / (M.sizes.get b : K) * M.mean (.dot u v) +
      (1 - 1 / (M.sizes.get b : K)) * M.mean (.dot (u.averaged (names.contains ·.name)) v) := by
  have nonzero := (M.sizes.spec b).2
  have all := M.draws.scale (1 / (M.sizes.get b : K)) <| M.draws.sum (M.sizes.get b) fun n =>
    M.draws.scale (1 / (M.sizes.get b : K)) <| M.draws.sum (M.sizes.get b) (mean_copies M hu hv n)
  refine (all.of (fun ω => ?_) ?_).2 <;> clear all
  · simp only [Number.eval, Vec.eval, scale_dot, sum_dot]
    simp only [dot_comm (u.eval M _), scale_dot, sum_dot]
  · generalize M.mean (.dot u v) = same, M.mean (.dot (u.averaged _) v) = apart, M.sizes.get b = size at *
    have row (n) (inside : n < size) : sum size (fun m => if m = n then same else apart) = same - apart + size * apart := by
      rw [← sum_const, ← sum_single inside fun _ => same - apart, ← sum_add]
      exact sum_congr fun _ _ => by split <;> grind
    rw [sum_scale, sum_congr row, sum_const]; clear row hu hv
    generalize (size : K) = count at *; grind

end Normal
