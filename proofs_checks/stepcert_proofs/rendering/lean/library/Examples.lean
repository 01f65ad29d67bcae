/-! The hypotheses of a lemma can be met: a law with infinitely many outcomes, independent draws from any law,
and losses with unbounded noise. -/
section Examples

/-! Laws on 0, 1, 2, … -/

def Tends (s : Nat → K) (a : K) : Prop := ∀ ε, 0 < ε → ∃ N, ∀ n, N ≤ n → s n - a ≤ ε ∧ a - s n ≤ ε

theorem Tends.add {s t : Nat → K} {a b} (x : Tends s a) (y : Tends t b) : Tends (fun n => s n + t n) (a + b) := fun ε small => by
  have ⟨N, x⟩ := x (ε / 2) (by clear x y; grind)
  have ⟨M, y⟩ := y (ε / 2) (by clear x y; grind)
  exact ⟨N + M, fun n _ => by have p := x n (by omega); have q := y n (by omega); clear x y; dsimp only; grind⟩

theorem Tends.scale {s : Nat → K} {a} (x : Tends s a) (c : K) : Tends (fun n => c * s n) (c * a) := fun ε small => by
  have ⟨above, below⟩ := le_abs c
  have positive : 0 < 2 * abs c + 1 := by clear x; grind
  have cancel := Field.div_mul_cancel (x := ε) (Preorder.ne_of_gt positive)
  generalize ε / (2 * abs c + 1) = δ at cancel
  have step : 0 < δ := pos_of_mul positive (by clear x; grind)
  refine (x δ step).imp fun N near n late => ?_
  have ⟨up, down⟩ := near n late
  have p (u v : K) (hu : u ≤ abs c) (hv : v ≤ δ) : 0 ≤ (abs c - u) * (δ - v) :=
    mul_nonneg (OrderedAdd.sub_nonneg_iff.2 hu) (OrderedAdd.sub_nonneg_iff.2 hv)
  have := p _ _ above up; have := p _ _ above down; have := p _ _ below up; have := p _ _ below down
  have := mul_nonneg (a := abs c) (by clear x near p; grind) (le_of_lt step)
  clear x near p; dsimp only; generalize abs c = size at *; grind

theorem Tends.le {s t : Nat → K} {a b} (x : Tends s a) (y : Tends t b) (h : ∀ n, s n ≤ t n) : a ≤ b :=
  Classical.byContradiction fun wrong => by
    have ⟨N, x⟩ := x ((a - b) / 3) (by clear x y h; grind)
    have ⟨M, y⟩ := y ((a - b) / 3) (by clear x y h; grind)
    have := x (N + M) (by omega); have := y (N + M) (by omega); have := h (N + M)
    clear x y h; grind

/-- The law that has the mean a for f if `Means f a`. -/
def Expectation.of (Means : (Ω → K) → K → Prop) : Expectation K Ω := ⟨fun f => ∃ a, Means f a, fun f => @Classical.epsilon K ⟨0⟩ (Means f)⟩

theorem Expectation.has_of {Means : (Ω → K) → K → Prop} (mono : ∀ {f g a b}, Means f a → Means g b → (∀ ξ, f ξ ≤ g ξ) → a ≤ b) {f a} :
    (Expectation.of Means).Has f a ↔ Means f a := by
  refine ⟨fun h => h.2 ▸ Classical.epsilon_spec_aux ⟨0⟩ _ h.1, fun h => ⟨⟨a, h⟩, ?_⟩⟩
  have other := Classical.epsilon_spec_aux ⟨0⟩ (Means f) ⟨a, h⟩
  exact le_antisymm (mono other h fun _ => le_refl _) (mono h other fun _ => le_refl _)

/-- The outcome n has the probability `weight n`, and a mean is the sum of a series. -/
def discrete (weight : Nat → K) : Expectation K Nat := .of fun f => Tends fun n => sum n fun k => f k * weight k

theorem discrete_has {weight : Nat → K} (nonneg : ∀ k, 0 ≤ weight k) {f a} :
    (discrete weight).Has f a ↔ Tends (fun n => sum n fun k => f k * weight k) a :=
  Expectation.has_of fun x y h => x.le y fun _ => sum_mono fun k _ => OrderedRing.mul_le_mul_of_nonneg_right (h k) (nonneg k)

theorem discrete_law {weight : Nat → K} (nonneg : ∀ k, 0 ≤ weight k) (one : Tends (sum · weight) 1) : (discrete weight).IsLaw := by
  constructor <;> simp only [discrete_has nonneg]
  · exact fun a => by simpa only [sum_scale, Semiring.mul_one] using one.scale a
  · exact fun x y => by simpa only [Semiring.right_distrib, sum_add] using x.add y
  · exact fun c _ _ x => by simpa only [Semiring.mul_assoc, sum_scale] using x.scale c
  · exact fun x y h => x.le y fun _ => sum_mono fun k _ => OrderedRing.mul_le_mul_of_nonneg_right (h k) (nonneg k)

theorem geometric_series {r : Rat} (low : 0 ≤ r) (high : r ≤ 1 / 2) : Tends (fun n => sum n fun k => (1 - r) * r ^ k) 1 := fun ε small => by
  have closed (n) : (sum n fun k => (1 - r) * r ^ k) = 1 - r ^ n := by
    induction n with
    | zero => simp only [sum]; grind
    | succ n ih => rw [sum_last, ih, Semiring.pow_succ]; generalize r ^ n = power; grind
  have falls (n : Nat) : ((n : Rat) + 1) * r ^ n ≤ 1 := by
    clear closed
    induction n with
    | zero => grind
    | succ n ih =>
      have count : (0 : Rat) ≤ n := Rat.natCast_nonneg
      have first := mul_nonneg count (pow_nonneg low n)
      have second := mul_nonneg (mul_nonneg (a := (n : Rat) + 2) (by grind) (pow_nonneg low n)) (OrderedAdd.sub_nonneg_iff.2 high)
      rw [Semiring.pow_succ, Rat.natCast_add]; generalize r ^ n = power at *; grind
  refine ⟨ε⁻¹.ceil.toNat, fun n late => ?_⟩
  have large : ε⁻¹ ≤ n := Rat.le_trans Rat.le_ceil (Rat.intCast_le_intCast.2 (show ε⁻¹.ceil ≤ (n : Int) by omega))
  have sign := pow_nonneg low n
  have scaled := mul_nonneg (OrderedAdd.sub_nonneg_iff.2 large) sign
  have bound := falls n
  have : 0 ≤ ε - r ^ n := nonneg_of_mul (Rat.inv_pos.2 small) (by
    have := Rat.inv_mul_cancel ε (by clear closed falls; grind)
    clear closed falls late; generalize ε⁻¹ = inverse, r ^ n = power, (n : Rat) = count at *; grind)
  dsimp only; rw [closed]; clear closed falls late scaled bound large; generalize r ^ n = power at *; grind

/-- Each n has the probability (7/8)·(1/8)ⁿ. -/
def geometric : Expectation Rat Nat := discrete fun n => (1 - 1 / 8) * (1 / 8) ^ n

theorem geometric_weights (n : Nat) : (0 : Rat) ≤ (1 - 1 / 8) * (1 / 8) ^ n := mul_nonneg (by grind) (pow_nonneg (by grind) n)

theorem geometric_law : geometric.IsLaw := discrete_law geometric_weights (geometric_series (by grind) (by grind))

theorem geometric_power {b : Rat} (low : 0 ≤ b) (high : b ≤ 4) : geometric.Has (b ^ ·) (7 / (8 - b)) := by
  have series := (geometric_series (r := b * (1 / 8)) (by grind) (by grind)).scale (7 / (8 - b))
  rw [Semiring.mul_one] at series
  refine (discrete_has geometric_weights).2 (cast (congrArg (Tends · _) (funext fun n => ?_)) series)
  rw [← sum_scale]; refine sum_congr fun k _ => ?_
  rw [CommSemiring.mul_pow]; generalize b ^ k = x, (1 / 8 : Rat) ^ k = y
  have : 8 - b ≠ 0 := by clear series; grind
  clear series; grind

/-- It takes infinitely many values, and has no bound. -/
def noise (n : Nat) : Rat := 2 ^ n - 7 / 6

theorem noise_mean : geometric.Has noise 0 :=
  (geometric_law.add (geometric_power (b := 2) (by grind) (by grind)) (geometric_law.const (-7 / 6))).of
    (fun n => by rw [noise]; generalize (2 : Rat) ^ n = x; grind) (by grind)

theorem noise_square : geometric.Has (fun n => noise n * noise n) (7 / 18) :=
  (geometric_law.add (geometric_power (b := 2 * 2) (by grind) (by grind))
    (geometric_law.add (geometric_law.scale (-7 / 3) noise_mean) (geometric_law.const (-49 / 36)))).of
    (fun n => by rw [noise, CommSemiring.mul_pow]; generalize (2 : Rat) ^ n = x; grind) (by grind)

/-! Independent draws from any law -/

/-- Sums of products of functions of different draws, all among `used`, with their means. -/
inductive Joint (law : Expectation K Ω) : (Draw → Prop) → (Outcome Ω → K) → K → Prop
  | const (used a) : Joint law used (fun _ => a) a
  | add {used f g a b} : Joint law used f a → Joint law used g b → Joint law used (fun ω => f ω + g ω) (a + b)
  | scale {used f a} (c) : Joint law used f a → Joint law used (fun ω => c * f ω) (c * a)
  | factor {used others : Draw → Prop} {g f a b} (i) : used i → (∀ j, others j → used j ∧ j ≠ i) → law.Has g b → Joint law others f a →
    Joint law used (fun ω => g (ω i) * f ω) (b * a)

namespace Joint
variable {law : Expectation K Ω} {used : Draw → Prop} {f : Outcome Ω → K} {a : K}

theorem of {g b} (h : Joint law used f a) (same : ∀ ω, f ω = g ω) (e : a = b) : Joint law used g b := funext same ▸ e ▸ h

theorem weaken {more : Draw → Prop} (h : Joint law used f a) (within : ∀ i, used i → more i) : Joint law more f a := by
  induction h with
  | const => exact const ..
  | add _ _ x y => exact add (x within) (y within)
  | scale c _ x => exact scale c (x within)
  | factor i own apart g rest => exact factor i (within i own) (fun j h => ⟨within j (apart j h).1, (apart j h).2⟩) g rest

theorem depends (h : Joint law used f a) : DependsOn f used := by
  induction h <;> intro ω ω' same <;> dsimp only
  case add x y => rw [x ω ω' same, y ω ω' same]
  case scale x => rw [x ω ω' same]
  case factor i own apart _ _ x => rw [same i own, x ω ω' fun j h => same j (apart j h).1]

theorem finitely (h : Joint law used f a) : ∃ l : List Draw, Joint law (fun i => i ∈ l ∧ used i) f a := by
  induction h with
  | const => exact ⟨[], const ..⟩
  | add _ _ x y => have ⟨l, x⟩ := x; have ⟨m, y⟩ := y; exact ⟨l ++ m, add (x.weaken (by simp +contextual)) (y.weaken (by simp +contextual))⟩
  | scale c _ x => exact x.imp fun _ => scale c
  | factor i own apart g _ x =>
    have ⟨l, x⟩ := x
    exact ⟨i :: l, factor i ⟨.head _, own⟩ (fun j h => ⟨⟨.tail _ h.1, (apart j h.2).1⟩, (apart j h.2).2⟩) g x⟩

theorem constant (h : Joint law used f a) (none : ∀ i, ¬used i) (ω) : f ω = a := by
  induction h with
  | const => rfl
  | add _ _ x y => dsimp only; rw [x none, y none]
  | scale _ _ x => dsimp only; rw [x none]
  | factor i own => exact (none i own).elim

/-- The mean over one draw. -/
theorem over_one (lawful : law.IsLaw) (h : Joint law used f a) (k : Draw) :
    ∃ rest, Joint law (fun i => used i ∧ i ≠ k) rest a ∧ ∀ ω, law.Has (fun ξ => f fun i => if i = k then ξ else ω i) (rest ω) := by
  induction h with
  | const _ a => exact ⟨_, const _ a, fun _ => lawful.const a⟩
  | add _ _ x y => have ⟨_, p, x⟩ := x; have ⟨_, q, y⟩ := y; exact ⟨_, p.add q, fun ω => lawful.add (x ω) (y ω)⟩
  | scale c _ x => have ⟨_, p, x⟩ := x; exact ⟨_, p.scale c, fun ω => lawful.scale c (x ω)⟩
  | @factor _ _ g f _ b i own apart mean whole x =>
    by_cases same : i = k
    · subst same
      refine ⟨_, (whole.weaken apart).scale b, fun ω => (lawful.scale (f ω) mean).of (fun ξ => ?_) (CommSemiring.mul_comm ..)⟩
      rw [whole.depends ω (fun j => if j = i then ξ else ω j) fun j h => (if_neg (apart j h).2).symm]
      simp only [↓reduceIte, CommSemiring.mul_comm]
    · have ⟨_, p, x⟩ := x
      exact ⟨_, factor i ⟨own, same⟩ (fun j h => ⟨⟨(apart j h.1).1, h.2⟩, (apart j h.1).2⟩) mean p,
        fun ω => by simpa only [same, ↓reduceIte] using lawful.scale (g (ω i)) (x ω)⟩

theorem mono (lawful : law.IsLaw) (start : Ω) {g b} (x : Joint law used f a) (y : Joint law used g b) (h : ∀ ω, f ω ≤ g ω) : a ≤ b := by
  suffices ∀ (l : List Draw) {f g}, Joint law (· ∈ l) f a → Joint law (· ∈ l) g b → (∀ ω, f ω ≤ g ω) → a ≤ b from
    have ⟨l, x⟩ := x.finitely; have ⟨m, y⟩ := y.finitely
    this (l ++ m) (x.weaken (by simp +contextual)) (y.weaken (by simp +contextual)) h
  intro l; induction l <;> intro f g x y h
  case nil => exact x.constant nofun (fun _ => start) ▸ y.constant nofun (fun _ => start) ▸ h _
  case cons k l ih =>
    have ⟨_, p, x⟩ := x.over_one lawful k; have ⟨_, q, y⟩ := y.over_one lawful k
    have within (i) (h : i ∈ k :: l ∧ i ≠ k) : i ∈ l := (List.mem_cons.1 h.1).resolve_left h.2
    exact ih (p.weaken within) (q.weaken within) fun ω => lawful.mono (x ω) (y ω) fun _ => h _

/-- The mean over some draws. -/
theorem over (h : Joint law used f a) (S : Draw → Bool) :
    ∃ rest, Joint law used rest a ∧ ∀ ω, Joint law used (fun ω' => f (redraw S ω ω')) (rest ω) := by
  induction h with
  | const _ a => exact ⟨_, const _ a, fun _ => const _ a⟩
  | add _ _ x y => have ⟨_, p, x⟩ := x; have ⟨_, q, y⟩ := y; exact ⟨_, p.add q, fun ω => (x ω).add (y ω)⟩
  | scale c _ x => have ⟨_, p, x⟩ := x; exact ⟨_, p.scale c, fun ω => (x ω).scale c⟩
  | @factor _ _ g _ _ b i own apart mean _ x =>
    have ⟨_, p, x⟩ := x
    cases chosen : S i
    · exact ⟨_, factor i own apart mean p, fun ω =>
        (((x ω).weaken fun j h => (apart j h).1).scale (g (ω i))).of (fun _ => by simp only [redraw, chosen, cond]) rfl⟩
    · exact ⟨_, (p.weaken fun j h => (apart j h).1).scale b, fun ω =>
        (factor i own apart mean (x ω)).of (fun _ => by simp only [redraw, chosen, cond]) rfl⟩

theorem exchange {swap : Draw → Draw} (back : ∀ i, swap (swap i) = i) (h : Joint law used f a) :
    Joint law (used ∘ swap) (fun ω => f (ω ∘ swap)) a := by
  induction h with
  | const => exact const ..
  | add _ _ x y => exact x.add y
  | scale c _ x => exact x.scale c
  | factor i own apart mean _ x =>
    exact factor (swap i) (by simpa [back]) (fun j h => ⟨(apart _ h).1, fun e => (apart _ h).2 (e ▸ back i)⟩) mean x

theorem single {g b} (mean : law.Has g b) {i} (own : used i) : Joint law used (fun ω => g (ω i)) b :=
  (factor (others := fun _ => False) i own nofun mean (const _ 1)).of (fun _ => Semiring.mul_one _) (Semiring.mul_one _)
end Joint

def Expectation.copies (law : Expectation K Ω) : Expectation K (Outcome Ω) := .of (Joint law fun _ => True)

theorem Expectation.IsLaw.copies_has {law : Expectation K Ω} (lawful : law.IsLaw) (start : Ω) {f a} :
    law.copies.Has f a ↔ Joint law (fun _ => True) f a := Expectation.has_of (Joint.mono lawful start)

theorem Expectation.IsLaw.independent {law : Expectation K Ω} (lawful : law.IsLaw) (start : Ω) : IndependentDraws law.copies := by
  refine ⟨⟨?_, ?_, ?_, ?_⟩, fun S f g a x sections => ?_, ?_⟩ <;> simp only [lawful.copies_has start] at *
  · exact .const _
  · exact .add
  · exact fun c _ _ => .scale c
  · exact Joint.mono lawful start
  · have ⟨_, whole, each⟩ := x.over S
    exact whole.of (fun ω => le_antisymm ((each ω).mono lawful start (sections ω) fun _ => le_refl _)
      ((sections ω).mono lawful start (each ω) fun _ => le_refl _)) rfl
  · exact fun _ back _ _ x => x.exchange back

/-! Losses with unbounded noise -/

variable {W : Type} [InnerSpace Rat W]

theorem noisy_draws : IndependentDraws geometric.copies := geometric_law.independent 0

theorem noise_at (i) : geometric.copies.Has (fun ω => noise (ω i)) 0 := (geometric_law.copies_has 0).2 (.single noise_mean trivial)

theorem noise_finite {f} (h : ∃ a, Joint geometric (fun _ => True) f a) : geometric.copies.Finite f := fun S ω =>
  have ⟨_, h⟩ := h; have ⟨_, _, each⟩ := h.over S; ⟨_, each ω⟩

/-- A vector plus multiples of the noise of some draws. -/
inductive Noisy : (Outcome Nat → W) → Prop
  | const (v) : Noisy fun _ => v
  | noise (i v) : Noisy fun ω => noise (ω i) ⬝ v
  | add {X Y} : Noisy X → Noisy Y → Noisy fun ω => X ω + Y ω

theorem Noisy.of {X Y : Outcome Nat → W} (h : Noisy X) (same : ∀ ω a, ⟪X ω, a⟫ = ⟪Y ω, a⟫) : Noisy Y :=
  funext (fun ω => InnerSpace.ext _ _ (same ω)) ▸ h

theorem Noisy.dot {X Y : Outcome Nat → W} (x : Noisy X) (y : Noisy Y) : ∃ a, Joint geometric (fun _ => True) (fun ω => ⟪X ω, Y ω⟫) a := by
  have single (i c) : Joint geometric (fun _ => True) (fun ω => c * _root_.noise (ω i)) _ := (Joint.single noise_mean trivial).scale c
  induction x with
  | add _ _ p q => have ⟨_, p⟩ := p; have ⟨_, q⟩ := q; exact ⟨_, (p.add q).of (fun _ => (add_dot ..).symm) rfl⟩
  | const u => induction y with
    | add _ _ p q => have ⟨_, p⟩ := p; have ⟨_, q⟩ := q; exact ⟨_, (p.add q).of (fun _ => (dot_add ..).symm) rfl⟩
    | const v => exact ⟨_, .const _ ⟪u, v⟫⟩
    | noise j v => exact ⟨_, (single j ⟪u, v⟫).of (fun _ => by clear single; expand; grind) rfl⟩
  | noise i u => induction y with
    | add _ _ p q => have ⟨_, p⟩ := p; have ⟨_, q⟩ := q; exact ⟨_, (p.add q).of (fun _ => (dot_add ..).symm) rfl⟩
    | const v => exact ⟨_, (single i ⟪u, v⟫).of (fun _ => by clear single; expand; grind) rfl⟩
    | noise j v =>
      clear single; by_cases same : j = i
      · exact ⟨_, ((Joint.single (i := i) noise_square trivial).scale ⟪u, v⟫).of (fun _ => by subst same; expand; grind) rfl⟩
      · exact ⟨_, ((Joint.factor (others := (· = j)) i trivial (fun _ e => ⟨trivial, e ▸ same⟩) noise_mean
          (.single (i := j) noise_mean rfl)).scale ⟪u, v⟫).of (fun _ => by expand; grind) rfl⟩

def noisy_moments : SquareIntegrable geometric.copies W where
  has := Noisy
  dot x y := noise_finite (x.dot y)
  const := .const
  add := .add
  scale c _ x := by
    induction x with
    | const v => exact .const (c ⬝ v)
    | noise i v => exact (Noisy.noise i (c ⬝ v)).of fun _ _ => by expand; grind
    | add _ _ p q => exact (p.add q).of fun _ _ => by expand; grind
  exchange swap _ _ x := by
    induction x with
    | const v => exact .const v
    | noise i v => exact .noise (swap i) v
    | add _ _ p q => exact p.add q
  mean S _ x := by
    induction x with
    | const v => exact ⟨_, .const v, fun _ a => noisy_draws.const ⟪v, a⟫⟩
    | add _ _ p q =>
      have ⟨_, x, p⟩ := p; have ⟨_, y, q⟩ := q
      exact ⟨_, x.add y, fun ω a => by simpa only [add_dot] using noisy_draws.add (p ω a) (q ω a)⟩
    | noise i v =>
      cases chosen : S i <;> simp only [redraw, chosen, cond]
      · exact ⟨_, .noise i v, fun _ _ => noisy_draws.const _⟩
      · exact ⟨_, .const 0, fun _ a => (noisy_draws.scale ⟪v, a⟫ (noise_at i)).of (fun _ => by expand; grind) (by expand; grind)⟩

/-- The sample loss c‖u‖²/2 + ⟪b + noise·e, u⟫, and its gradient. For e = 0 it is the loss itself. -/
def loss (c : Rat) (b e u : W) (n : Nat) : Rat := c / 2 * norm2 u + ⟪b + noise n ⬝ e, u⟫
def slope (c : Rat) (b e u : W) (n : Nat) : W := c ⬝ u + (b + noise n ⬝ e)

theorem loss_unbiased (c) (b e : W) : MeanOfValues geometric.copies (loss c b e) (loss c b 0 · 0) := fun u i =>
  (noisy_draws.add (noisy_draws.const (loss c b 0 u 0)) (noisy_draws.scale ⟪e, u⟫ (noise_at i))).of
    (fun _ => by simp only [loss]; expand; grind) (by grind)

theorem slope_unbiased (c) (b e : W) : MeanOfMaps geometric.copies (slope c b e) (slope c b 0 · 0) := fun u i a =>
  (noisy_draws.add (noisy_draws.const ⟪slope c b 0 u 0, a⟫) (noisy_draws.scale ⟪e, a⟫ (noise_at i))).of
    (fun _ => by simp only [slope]; expand; grind) (by grind)

theorem loss_finite (c) (b e : W) :
    noisy_moments.Value (loss c b 0 · 0) ∧ noisy_moments.SampleValue (loss c b e) ∧
    noisy_moments.Map (slope c b 0 · 0) ∧ noisy_moments.SampleMap (slope c b e) := by
  have value {X Y : Outcome Nat → W} (x : Noisy X) (y : Noisy Y) : geometric.copies.Finite fun ω => c / 2 * norm2 (X ω) + ⟪Y ω, X ω⟫ :=
    have ⟨_, p⟩ := x.dot x; have ⟨_, q⟩ := y.dot x; noise_finite ⟨_, (p.scale _).add q⟩
  exact ⟨fun _ x => value x (.const _), fun i _ x => value x (.add (.const b) (.noise i e)),
    fun _ x => .add (noisy_moments.scale c x) (.const _), fun i _ x => .add (noisy_moments.scale c x) (.add (.const b) (.noise i e))⟩

theorem noise_norm (i) (v e : W) : E[ω ∼ geometric.copies, norm2 (v + noise (ω i) ⬝ e)] = norm2 v + norm2 e * (7 / 18) :=
  ((noisy_draws.add (noisy_draws.const (norm2 v)) (noisy_draws.add (noisy_draws.scale (2 * ⟪v, e⟫) (noise_at i))
    (noisy_draws.scale (norm2 e) ((geometric_law.copies_has 0).2 (.single (i := i) noise_square trivial))))).of
    (fun _ => by expand; rw [dot_comm e v]; grind) (by grind)).2

theorem noise_vector (i) (e : W) : Eᵥ[ω ∼ geometric.copies, noise (ω i) ⬝ e] = 0 :=
  Expectation.HasVector.eq fun a => (noisy_draws.scale ⟪e, a⟫ (noise_at i)).of (fun _ => by expand; grind) (by expand; grind)

theorem slope_mean_square (i c) (b e u v : W) :
    E[ω ∼ geometric.copies, norm2 (slope c b e u (ω i) - v)] = norm2 (c ⬝ u + b - v) + norm2 e * (7 / 18) :=
  (congrArg _ (funext fun _ => by simp only [slope]; expand; grind)).trans (noise_norm i (c ⬝ u + b - v) e)

theorem slope_norm (i c) (b e u : W) : E[ω ∼ geometric.copies, norm2 (slope c b e u (ω i))] = norm2 (c ⬝ u + b) + norm2 e * (7 / 18) :=
  (congrArg _ (funext fun _ => by simp only [slope]; expand; grind)).trans (noise_norm i (c ⬝ u + b) e)

theorem noise_length (i) (e : W) : E[ω ∼ geometric.copies, norm2 (noise (ω i) ⬝ e)] = norm2 e * (7 / 18) :=
  (congrArg _ (funext fun _ => by expand; grind)).trans ((noise_norm i 0 e).trans (by expand; grind))

theorem slope_difference (c) (b e u v : W) (n) : slope c b e u n - slope c b e v n = c ⬝ (u - v) :=
  InnerSpace.ext _ _ fun _ => by simp only [slope]; expand; grind

set_option hygiene false in
/-- Proves that these losses meet an assumption about the points u and v, where `unit` says that e has length 1. -/
macro "meets" : tactic => `(tactic| (
  dsimp only
  first | intro ξ (u : V) (v : V) | intro (u : V) (v : V) | (intro ξ (u : V); let v : V := 0) | (intro (u : V); let v : V := 0)
        | (let u : V := 0; let v : V := 0)
  intros
  have first := InnerSpace.nonneg u; have second := InnerSpace.nonneg (u - v)
  try simp only [slope_difference, slope_mean_square, slope_norm, noise_length, noise_vector, (noisy_draws.const _).2]
  all_goals
    try refine InnerSpace.ext _ _ fun _ => ?_
    simp only [loss, slope, norm2, zero_dot, add_dot, sub_dot, scale_dot, dot_zero, dot_add, dot_sub, dot_scale, unit,
      dot_comm e u, dot_comm e v] at first second ⊢
    have := dot_comm u v
    grind))

/-! Implicit steps -/

theorem prox_of_square {t : K} (sign : 0 ≤ t) : IsProx (fun u : V => norm2 u / 2) t ((1 + t)⁻¹ ⬝ ·) := fun v u => by
  have cancel := Field.inv_mul_cancel (a := 1 + t) (by grind)
  have ⟨p, same⟩ : ∃ p, p = (1 + t)⁻¹ ⬝ v := ⟨_, rfl⟩
  have back : v = (1 + t) ⬝ p := InnerSpace.ext _ _ fun _ => by subst same; expand; grind
  have := mul_nonneg (a := 1 + t) (by grind) (InnerSpace.nonneg (u - p))
  dsimp only; rw [← same]; clear same cancel; subst back; expand at this ⊢; rw [dot_comm p u] at this ⊢; grind

theorem resolvent_of_identity {t : K} (sign : 0 ≤ t) : IsResolvent (fun u : V => u) t ((1 + t)⁻¹ ⬝ ·) := fun v =>
  InnerSpace.ext _ _ fun _ => by have : 1 + t ≠ 0 := (by grind); expand; grind

/-- The half-space ⟪u, e⟫ ≤ 0. -/
theorem projection_on_half_space {e : V} (unit : ⟪e, e⟫ = 1) : IsProjection (fun u => ⟪u, e⟫ ≤ 0) fun v => v - max 0 ⟪v, e⟫ ⬝ e where
  convex u v s x y low high := by
    have := mul_le_mul_of_nonneg_left x low; have := mul_le_mul_of_nonneg_left y (OrderedAdd.sub_nonneg_iff.2 high)
    expand; grind
  inside v := by expand; rw [unit, max_def]; split <;> grind
  nearest v u x := by
    have square := InnerSpace.nonneg (u - v + max 0 ⟪v, e⟫ ⬝ e)
    have sign := mul_le_mul_of_nonneg_left x (c := max 0 ⟪v, e⟫) (by grind [max_def])
    expand at square ⊢; simp only [dot_comm e u, dot_comm e v, unit, max_def] at square sign ⊢
    by_cases side : 0 ≤ ⟪v, e⟫ <;> simp only [side, ↓reduceIte, dot_comm v u, Semiring.zero_mul] at square sign ⊢ <;> clear unit <;> grind

end Examples
