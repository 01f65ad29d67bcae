/-! The rules of means over some of the draws. -/
section Means

theorem Expectation.Has.of {law : Expectation K Ω} {f g : Ω → K} {a b} (h : law.Has f a) (same : ∀ ξ, f ξ = g ξ) (e : a = b) :
    law.Has g b := funext same ▸ e ▸ h

theorem Expectation.HasVector.eq {law : Expectation K Ω} {X : Ω → V} {v} (h : law.HasVector X v) : law.vector X = v :=
  InnerSpace.ext _ _ fun a => (Classical.epsilon_spec_aux ⟨0⟩ (law.HasVector X) ⟨v, h⟩ a).2.symm.trans (h a).2

theorem Expectation.IsLaw.sum {law : Expectation K Ω} (h : law.IsLaw) (n : Nat) {f : Nat → Ω → K} {a : Nat → K}
    (each : ∀ k, law.Has (f k) (a k)) : law.Has (fun ξ => sum n fun k => f k ξ) (sum n a) := by
  induction n generalizing f a with
  | zero => exact h.const 0
  | succ n ih => exact h.add (each 0) (ih fun k => each (k + 1))

theorem sum_dot (n) (u : Nat → V) (a : V) : ⟪sum n u, a⟫ = sum n fun k => ⟪u k, a⟫ := by
  induction n generalizing u <;> simp only [sum, zero_dot, add_dot, *]

theorem Expectation.IsLaw.withCoin {law : Expectation K Ω} (h : law.IsLaw) {p : K} (low : 0 ≤ p) (high : p ≤ 1) :
    (law.withCoin p).IsLaw := by
  have side {f a} (e : (law.withCoin p).Has f a) (coin) : law.Has (fun ξ => f (coin, ξ)) _ := ⟨e.1 coin, rfl⟩
  refine ⟨fun a => ⟨fun _ => (h.const a).1, ?_⟩, fun x y => ⟨fun c => (h.add (side x c) (side y c)).1, ?_⟩,
    fun k _ _ x => ⟨fun c => (h.scale k (side x c)).1, ?_⟩, fun x y below => ?_⟩
  · simp only [Expectation.withCoin, toss, (h.const a).2]; clear side; grind
  · simp only [← x.2, ← y.2, Expectation.withCoin, toss, fun c => (h.add (side x c) (side y c)).2]; clear side x y; grind
  · simp only [← x.2, Expectation.withCoin, toss, fun c => (h.scale k (side x c)).2]; clear side x; grind
  · have each (c) := h.mono (side x c) (side y c) fun _ => below _
    exact x.2 ▸ y.2 ▸ OrderedAdd.add_le_add (mul_le_mul_of_nonneg_left (each true) low)
      (mul_le_mul_of_nonneg_left (each false) (OrderedAdd.sub_nonneg_iff.2 high))

/-- From one step to t steps. `measure` may be the potential itself. -/
theorem Expectation.IsLaw.unroll {law : Expectation K Ω} (h : law.IsLaw) {step : State → Ω → State}
    {measure potential : State → K} {rate offset : K} (below : ∀ s, measure s ≤ potential s)
    (one : ∀ s, law.mean (fun ξ => potential (step s ξ)) ≤ rate * potential s + offset) (sign : 0 ≤ rate)
    (first : ∀ s, law.Integrable fun ξ => potential (step s ξ)) (finite : law.FiniteAlong step measure) (t : Nat) (s : State) :
    law.after step measure t s ≤ rate ^ t * potential s + offset * _root_.sum t fun k => rate ^ k := by
  induction t generalizing s with
  | zero => have := below s; simp only [after, _root_.sum]; clear one below first; grind
  | succ t ih =>
    refine le_trans (h.mono ⟨finite t s, rfl⟩ (h.add (h.scale _ ⟨first s, rfl⟩) (h.const _)) fun ξ => ih _) ?_
    have := mul_le_mul_of_nonneg_left (one s) (pow_nonneg sign t)
    rw [sum_last, Semiring.pow_succ]; clear one below first ih; grind

theorem certain_draws : IndependentDraws (certain (K := K)) where
  const _ := ⟨trivial, rfl⟩
  add x y := ⟨trivial, x.2 ▸ y.2 ▸ rfl⟩
  scale _ _ _ x := ⟨trivial, x.2 ▸ rfl⟩
  mono x y h := x.2 ▸ y.2 ▸ h _
  fubini _ _ _ _ x h := ⟨trivial, (h _).2.symm.trans x.2⟩
  exchange _ _ _ _ x := x

def certain_moments : SquareIntegrable (certain (K := K)) V :=
  ⟨fun _ => True, fun _ _ _ _ => trivial, fun _ => trivial, fun _ _ => trivial, fun _ _ _ => trivial, fun _ _ _ _ => trivial,
    fun _ X _ => ⟨X, trivial, fun _ _ => ⟨trivial, rfl⟩⟩⟩

variable {law : Expectation K (Outcome Ω)} {L2 : SquareIntegrable law V} {S T : Draw → Bool} {X Y : Outcome Ω → V}
  {f g : Outcome Ω → K}

def Expectation.over (law : Expectation K (Outcome Ω)) (S : Draw → Bool) (X : Outcome Ω → V) (ω : Outcome Ω) : V :=
  law.vector fun ω' => X (redraw S ω ω')

/-- X depends on these draws alone. -/
def DependsOn {α : Type} (X : Outcome Ω → α) (draws : Draw → Prop) : Prop :=
  ∀ ω ω', (∀ i, draws i → ω i = ω' i) → X ω = X ω'

theorem DependsOn.fixed {α} {X : Outcome Ω → α} {P} (h : DependsOn X P) (apart : ∀ i, P i → S i = false) (ω ω') :
    X (redraw S ω ω') = X ω := h _ _ fun i used => by simp [redraw, apart i used]

theorem DependsOn.over {P} (h : DependsOn X P) : DependsOn (law.over S X) fun i => P i ∧ S i = false := fun ω ω' same =>
  congrArg law.vector <| funext fun _ => h _ _ fun i used => by
    cases e : S i <;> simp [redraw, e]; exact same i ⟨used, e⟩

theorem DependsOn.same_over {P} (h : DependsOn X P) (agree : ∀ i, P i → S i = T i) : law.over S X = law.over T X :=
  funext fun _ => congrArg law.vector <| funext fun _ => h _ _ fun i used => by simp [redraw, agree i used]

theorem SquareIntegrable.spec (h : L2.has X) (S ω) : law.HasVector (fun ω' => X (redraw S ω ω')) (law.over S X ω) := by
  have ⟨_, _, e⟩ := L2.mean S h
  rw [Expectation.over, (e ω).eq]; exact e ω

theorem SquareIntegrable.over (h : L2.has X) (S) : L2.has (law.over S X) := by
  have ⟨Y, inside, e⟩ := L2.mean S h
  rwa [show law.over S X = Y from funext fun ω => (e ω).eq]

theorem SquareIntegrable.sum (n) {X : Nat → Outcome Ω → V} (h : ∀ k, L2.has (X k)) : L2.has fun ω => sum n fun k => X k ω := by
  induction n generalizing X with
  | zero => exact L2.const 0
  | succ n ih => exact L2.add (h 0) (ih fun k => h (k + 1))

theorem redraw_twice (S T) (ω a b : Outcome Ω) : redraw (fun i => S i || T i) ω (redraw T a b) = redraw T (redraw S ω a) b :=
  funext fun i => by cases s : S i <;> cases t : T i <;> simp [redraw, s, t]

theorem Expectation.Finite.at (h : law.Finite f) (S ω) :
    law.Has (fun ω' => f (redraw S ω ω')) (law.mean fun ω' => f (redraw S ω ω')) := ⟨h S ω, rfl⟩

variable (draws : IndependentDraws law)
include draws

theorem IndependentDraws.nonempty : Nonempty (Outcome Ω) := Classical.byContradiction fun empty => by
  have := draws.mono (draws.const 1) (draws.const 0) fun ω => (empty ⟨ω⟩).elim
  clear empty draws; grind

theorem IndependentDraws.whole (h : law.Finite f) : law.Has f (law.mean f) :=
  draws.nonempty.elim fun ω => h.at (fun _ => true) ω

theorem IndependentDraws.nested (h : law.Finite f) (S T ω) :
    law.Has (fun a => law.mean fun b => f (redraw T (redraw S ω a) b)) (law.mean fun a => f (redraw (fun i => S i || T i) ω a)) :=
  draws.fubini T (h.at _ ω) fun a => by simpa only [redraw_twice] using h.at T _

theorem IndependentDraws.over_add (x : L2.has X) (y : L2.has Y) (ω) :
    law.over S (fun ω => X ω + Y ω) ω = law.over S X ω + law.over S Y ω :=
  Expectation.HasVector.eq fun a => by simpa only [add_dot] using draws.add (L2.spec x S ω a) (L2.spec y S ω a)

theorem IndependentDraws.over_scale (c : K) (x : L2.has X) (ω) : law.over S (fun ω => c ⬝ X ω) ω = c ⬝ law.over S X ω :=
  Expectation.HasVector.eq fun a => by simpa only [scale_dot] using draws.scale c (L2.spec x S ω a)

theorem IndependentDraws.over_sum (n) {X : Nat → Outcome Ω → V} (x : ∀ k, L2.has (X k)) (ω) :
    law.over S (fun ω => sum n fun k => X k ω) ω = sum n fun k => law.over S (X k) ω :=
  Expectation.HasVector.eq fun a => by simpa only [sum_dot] using draws.sum n fun k => L2.spec (x k) S ω a

theorem IndependentDraws.over_fixed {P} (h : DependsOn X P) (apart : ∀ i, P i → S i = false) : law.over S X = X :=
  funext fun _ => Expectation.HasVector.eq fun a => by simpa only [h.fixed apart] using draws.const _

theorem IndependentDraws.over_over (x : L2.has X) : law.over S (law.over T X) = law.over (fun i => S i || T i) X :=
  funext fun ω => Expectation.HasVector.eq fun a => draws.fubini T (L2.spec x _ ω a) fun _ => by
    simpa only [redraw_twice] using L2.spec x T _ a

theorem IndependentDraws.over_exchange {swap : Draw → Draw} (back : ∀ i, swap (swap i) = i) (x : L2.has X) (ω) :
    law.over S (fun ω => X (ω ∘ swap)) ω = law.over (S ∘ swap) X (ω ∘ swap) :=
  Expectation.HasVector.eq fun a => draws.exchange swap back (L2.spec x (S ∘ swap) (ω ∘ swap) a)

/-- Where only one side of an inner product depends on some draws, that side may be averaged over them. -/
theorem IndependentDraws.average_first {P} (x : L2.has X) (y : L2.has Y) (h : DependsOn Y P) (apart : ∀ i, P i → S i = false) :
    E[ω ∼ law, ⟪law.over S X ω, Y ω⟫] = E[ω ∼ law, ⟪X ω, Y ω⟫] :=
  (draws.fubini S (draws.whole (L2.dot x y)) fun ω => by simpa only [h.fixed apart] using L2.spec x S ω (Y ω)).2

end Means
