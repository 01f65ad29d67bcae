/-! The expressions of a lemma as data: what they stand for, on which draws they depend, and their renaming. -/
section Language

inductive Vec
  | zero | named (n : Nat) | add (u v : Vec) | sub (u v : Vec) | neg (u : Vec) | scale (c : Term) (u : Vec)
  | map (n : Nat) (u : Vec) | sample (n : Nat) (u : Vec) (i : Nat)
  /-- Any other function of a point and of draws: the prox of a sample, or an entry a[i, j]. -/
  | random (n : Nat) (u : Vec) (i : Nat) (more : List Nat)
  | mean (over : List Draw) (u : Vec) | expected (u : Vec) | batch (size : Nat) (names : List Nat) (u : Vec)
  deriving DecidableEq

inductive Number
  | const (c : Term) | add (a b : Number) | sub (a b : Number) | neg (a : Number)
  | scale (c : Term) (a : Number) | mul (a : Number) (c : Term) | div (a : Number) (c : Term)
  | dot (u v : Vec) | value (n : Nat) (u : Vec) | sample (n : Nat) (u : Vec) (i : Nat)
  | mean (over : List Draw) (a : Number) | expected (a : Number)
  deriving DecidableEq

def Number.norm2 (u : Vec) : Number := .dot u u

/-- The number of copies in each batch. -/
inductive Sizes (values : Values K) : List Term → Type
  | nil : Sizes values []
  | cons {term terms} (size : Nat) (whole : term.value values = (size : K)) (some : 1 ≤ term.value values)
      (others : Sizes values terms) : Sizes values (term :: terms)

def Sizes.get {values : Values K} {terms} : Sizes values terms → Nat → Nat
  | nil, _ => 1
  | cons size _ _ _, 0 => size
  | cons _ _ _ others, b + 1 => others.get b

theorem Sizes.spec {values : Values K} {terms} (sizes : Sizes values terms) (b) :
    (terms.getD b (.num 1)).value values = (sizes.get b : K) ∧ (sizes.get b : K) ≠ 0 := by
  induction sizes generalizing b with
  | nil => exact ⟨Semiring.natCast_one.symm, Semiring.natCast_one (α := K) ▸ Field.zero_ne_one.symm⟩
  | cons size whole some _ ih => cases b with
    | zero => exact ⟨whole, by rw [get, ← whole]; clear ih whole; grind⟩
    | succ b => exact ih b

theorem Sizes.nonzero {values : Values K} {terms} (sizes : Sizes values terms) (b) : (terms.getD b (.num 1)).value values ≠ 0 :=
  (sizes.spec b).1 ▸ (sizes.spec b).2

section
variable {law : Expectation K (Outcome Ω)} (L2 : SquareIntegrable law V)

structure MapOf where
  (mean : V → V) (sample : V → Ω → V) (unbiased : MeanOfMaps law sample mean)
  (finite : L2.Map mean) (finiteSample : L2.SampleMap sample)

structure FunctionOf where
  (mean : V → K) (sample : V → Ω → K) (unbiased : MeanOfValues law sample mean)
  (finite : L2.Value mean) (finiteSample : L2.SampleValue sample)

structure RandomOf where
  value : V → (Nat → Ω) → V
  finite : ∀ (i : Nat → Draw) X, L2.has X → L2.has fun ω => value (X ω) fun p => ω (i p)

variable {L2}

def MapOf.plain (draws : IndependentDraws law) (F : V → V) (finite : L2.Map F) : MapOf L2 :=
  ⟨F, fun u _ => F u, fun u _ a => draws.const ⟪F u, a⟫, finite, fun _ => finite⟩

def FunctionOf.plain (draws : IndependentDraws law) (f : V → K) (finite : L2.Value f) : FunctionOf L2 :=
  ⟨f, fun u _ => f u, fun u _ => draws.const (f u), finite, fun _ => finite⟩
end

/-- What the numbered names stand for. -/
structure Model (law : Expectation K (Outcome Ω)) (L2 : SquareIntegrable law V) (terms : List Term) where
  draws : IndependentDraws law
  values : Values K
  sizes : Sizes values terms
  vectors : List V
  maps : List (MapOf L2)
  functions : List (FunctionOf L2)
  randoms : List (RandomOf L2)

variable {law : Expectation K (Outcome Ω)} {L2 : SquareIntegrable law V} {terms : List Term} (M : Model law L2 terms)

def Model.map (n : Nat) : MapOf L2 := M.maps.getD n (.plain M.draws id fun _ h => h)
def Model.function (n : Nat) : FunctionOf L2 :=
  M.functions.getD n (.plain M.draws (fun _ => 0) fun _ _ _ _ => (M.draws.const 0).1)
def Model.random (n : Nat) : RandomOf L2 := M.randoms.getD n ⟨fun u _ => u, fun _ _ h => h⟩

def Vec.eval : Vec → Outcome Ω → V
  | zero, _ => 0
  | named n, _ => M.vectors.getD n 0
  | add u v, ω => u.eval ω + v.eval ω
  | sub u v, ω => u.eval ω - v.eval ω
  | neg u, ω => -u.eval ω
  | scale c u, ω => c.value M.values ⬝ u.eval ω
  | map n u, ω => (M.map n).mean (u.eval ω)
  | sample n u i, ω => (M.map n).sample (u.eval ω) (ω (draw i))
  | random n u i more, ω => (M.random n).value (u.eval ω) fun p => ω (draw (more.getD p i))
  | mean S u, ω => law.vector fun ω' => u.eval (redraw (only S) ω ω')
  | expected u, _ => law.vector fun ω => u.eval ω
  | batch b names u, ω => (1 / (M.sizes.get b : K)) ⬝ sum (M.sizes.get b) fun n => u.eval (ω ∘ copy names n)

def Number.eval : Number → Outcome Ω → K
  | const c, _ => c.value M.values
  | add a b, ω => a.eval ω + b.eval ω
  | sub a b, ω => a.eval ω - b.eval ω
  | neg a, ω => -a.eval ω
  | scale c a, ω => c.value M.values * a.eval ω
  | mul a c, ω => a.eval ω * c.value M.values
  | div a c, ω => a.eval ω / c.value M.values
  | dot u v, ω => ⟪u.eval M ω, v.eval M ω⟫
  | value n u, ω => (M.function n).mean (u.eval M ω)
  | sample n u i, ω => (M.function n).sample (u.eval M ω) (ω (draw i))
  | mean S a, ω => law.mean fun ω' => a.eval (redraw (only S) ω ω')
  | expected a, _ => law.mean fun ω => a.eval ω

def Model.mean (a : Number) : K := law.mean (a.eval M)

theorem neg_as_scale (u : V) : -u = (-1 : K) ⬝ u := InnerSpace.ext _ _ fun a => by expand; grind
theorem sub_as_add (u v : V) : u - v = u + (-1 : K) ⬝ v := InnerSpace.ext _ _ fun a => by expand; grind

theorem copy_copy (names n i) : copy names n (copy names n i) = i := by
  obtain ⟨name, _ | k⟩ := i <;> by_cases h : name ∈ names <;> simp [copy, h]
  by_cases e : k = n <;> simp [e]

/-! All that can be written is integrable -/

theorem Vec.finite (u : Vec) : L2.has (u.eval M) := by
  induction u with
  | zero | named | expected => exact L2.const _
  | add _ _ x y => exact L2.add x y
  | sub _ _ x y => show L2.has fun _ => _ - _; simpa only [sub_as_add] using L2.add x (L2.scale _ y)
  | neg _ x => show L2.has fun _ => -_; simpa only [neg_as_scale] using L2.scale _ x
  | scale _ _ x => exact L2.scale _ x
  | map n _ x => exact (M.map n).finite _ x
  | sample n _ _ x => exact (M.map n).finiteSample _ _ x
  | random n _ _ _ x => exact (M.random n).finite _ _ x
  | mean S _ x => exact L2.over x (only S)
  | batch _ names _ x => exact L2.scale _ (L2.sum _ fun n => L2.exchange _ (copy_copy names n) x)

theorem Number.finite (a : Number) : law.Finite (a.eval M) := by
  induction a <;> intro S ω
  case const | expected => exact (M.draws.const _).1
  case add x y => exact (M.draws.add (x.at S ω) (y.at S ω)).1
  case sub x y => exact ((M.draws.add (x.at S ω) (M.draws.scale (-1) (y.at S ω))).of (fun _ => by simp only [eval]; grind) rfl).1
  case neg x => exact ((M.draws.scale (-1) (x.at S ω)).of (fun _ => by simp only [eval]; grind) rfl).1
  case scale x => exact (M.draws.scale _ (x.at S ω)).1
  case mul x => exact ((M.draws.scale _ (x.at S ω)).of (fun _ => CommSemiring.mul_comm ..) rfl).1
  case div c x => exact ((M.draws.scale (c.value M.values)⁻¹ (x.at S ω)).of
    (fun _ => (CommSemiring.mul_comm ..).trans (Field.div_eq_mul_inv ..).symm) rfl).1
  case dot u v => exact L2.dot (u.finite M) (v.finite M) S ω
  case value n u => exact (M.function n).finite _ (u.finite M) S ω
  case sample n u _ => exact (M.function n).finiteSample _ _ (u.finite M) S ω
  case mean T _ x => exact (M.draws.nested x S (only T) ω).1

theorem Number.has (a : Number) : law.Has (a.eval M) (M.mean a) := M.draws.whole (a.finite M)

/-! Dependence on draws -/

def Vec.sources : Vec → List Draw
  | zero | named _ | expected _ => []
  | add u v | sub u v => u.sources ++ v.sources
  | neg u | scale _ u | map _ u => u.sources
  | sample _ u i => draw i :: u.sources
  | random _ u i more => more.map draw ++ draw i :: u.sources
  | mean S u => u.sources.filter (!S.contains ·)
  | batch _ names u => u.sources.flatMap fun s =>
    bif names.contains s.name then ⟨s.name, 1⟩ :: (bif s.copy == 0 then [] else [draw s.name]) else [s]

theorem Vec.depends (u : Vec) : DependsOn (u.eval M) (·.source ∈ u.sources) := by
  induction u <;> intro ω ω' same <;> simp only [sources, List.mem_append, List.mem_cons] at same
  case zero | named | expected => rfl
  case add x y | sub x y => simp only [eval, x ω ω' fun i h => same i (.inl h), y ω ω' fun i h => same i (.inr h)]
  case neg x | scale x | map x => simp only [eval, x ω ω' same]
  case sample i x => simp only [eval, x ω ω' fun i h => same i (.inr h), same (draw i) (.inl rfl)]
  case random i more x =>
    have each (p) : ω (draw (more.getD p i)) = ω' (draw (more.getD p i)) := same _ <| by
      rw [List.getD_eq_getElem?_getD]
      cases found : more[p]? with
      | none => exact .inr (.inl rfl)
      | some j => exact .inl (List.mem_map_of_mem (f := draw) (List.mem_of_getElem? found))
    simp only [eval, x ω ω' fun i h => same i (.inr (.inr h)), each]
  case mean S _ x => exact x.over (law := law) (S := only S) ω ω' fun i h => same i (List.mem_filter.2 ⟨h.1, congrArg not h.2⟩)
  case batch names _ x =>
    refine congrArg (_ ⬝ sum _ ·) (funext fun n => x _ _ fun i used => same _ (List.mem_flatMap.2 ⟨_, used, ?_⟩))
    clear same used x
    obtain ⟨name, _ | k⟩ := i <;> by_cases h : name ∈ names <;> simp [copy, Draw.source, draw, h]
    by_cases e : k = n <;> simp [e]

/-! Renaming the draws -/

def Draw.renamed (σ : Nat → Nat) (i : Draw) : Draw := ⟨σ i.name, i.copy⟩

def Vec.renamed (σ : Nat → Nat) : Vec → Vec
  | zero => zero
  | named n => named n
  | add u v => add (u.renamed σ) (v.renamed σ)
  | sub u v => sub (u.renamed σ) (v.renamed σ)
  | neg u => neg (u.renamed σ)
  | scale c u => scale c (u.renamed σ)
  | map n u => map n (u.renamed σ)
  | sample n u i => sample n (u.renamed σ) (σ i)
  | random n u i more => random n (u.renamed σ) (σ i) (more.map σ)
  | mean S u => mean (S.map (.renamed σ)) (u.renamed σ)
  | expected u => expected u
  | batch b names u => batch b (names.map σ) (u.renamed σ)

theorem contains_map {α} [BEq α] [LawfulBEq α] {σ : α → α} (back : ∀ a, σ (σ a) = a) (l : List α) (a) :
    (l.map σ).contains (σ a) = l.contains a := by
  rw [Bool.eq_iff_iff]; simp only [List.contains_iff_mem, List.mem_map]; grind

theorem Draw.renamed_back {σ : Nat → Nat} (back : ∀ k, σ (σ k) = k) (i : Draw) : (i.renamed σ).renamed σ = i := by
  simp [renamed, back]

theorem Vec.eval_renamed {σ} (back : ∀ k, σ (σ k) = k) (u : Vec) : (u.renamed σ).eval M = fun ω => u.eval M (ω ∘ .renamed σ) := by
  induction u <;> funext ω <;> simp only [renamed, eval, *]
  case sample => rfl
  case random i more _ =>
    refine congrArg _ (funext fun p => ?_)
    simp only [List.getD_eq_getElem?_getD, List.getElem?_map]; cases more[p]? <;> rfl
  case mean S u _ =>
    refine (M.draws.over_exchange (Draw.renamed_back back) (u.finite M) ω).trans (congrArg (law.over · _ _) (funext fun i => ?_))
    exact contains_map (Draw.renamed_back back) S i.source
  case batch names _ _ =>
    refine congrArg (_ ⬝ sum _ ·) (funext fun n => congrArg _ (funext fun i => congrArg ω ?_))
    simp only [copy, Draw.renamed, contains_map back]; cases names.contains i.name <;> rfl

/-! Renaming the draws, but not their batches -/

def Draw.moved (σ : Nat → Nat) (i : Draw) : Draw := match i.copy with | 0 => draw (σ i.name) | _ + 1 => i

def Vec.moved (σ : Nat → Nat) : Vec → Vec
  | add u v => add (u.moved σ) (v.moved σ)
  | sub u v => sub (u.moved σ) (v.moved σ)
  | neg u => neg (u.moved σ)
  | scale c u => scale c (u.moved σ)
  | map n u => map n (u.moved σ)
  | sample n u i => sample n (u.moved σ) (σ i)
  | random n u i more => random n (u.moved σ) (σ i) (more.map σ)
  | mean S u => mean (S.map (.moved σ)) (u.moved σ)
  | u => u

/-- No batch in it is taken at a point that depends on a draw that moves. -/
def Vec.movable (σ : Nat → Nat) : Vec → Bool
  | add u v | sub u v => u.movable σ && v.movable σ
  | neg u | scale _ u | map _ u | sample _ u _ | random _ u _ _ | mean _ u => u.movable σ
  | u => u.sources.all fun s => s.moved σ == s

theorem Draw.moved_back {σ : Nat → Nat} (back : ∀ k, σ (σ k) = k) : ∀ i : Draw, (i.moved σ).moved σ = i
  | ⟨_, 0⟩ => congrArg draw (back _)
  | ⟨_, _ + 1⟩ => rfl

theorem Vec.eval_moved {σ} (back : ∀ k, σ (σ k) = k) (u : Vec) (h : u.movable σ = true) :
    (u.moved σ).eval M = fun ω => u.eval M (ω ∘ .moved σ) := by
  induction u <;> simp only [movable, Bool.and_eq_true] at h <;> funext ω
  case batch =>
    refine depends M _ _ _ ?_
    rintro ⟨name, _ | k⟩ used
    · exact congrArg ω (eq_of_beq (List.all_eq_true.1 h _ used)).symm
    · rfl
  case add x y | sub x y => simp only [moved, eval, x h.1, y h.2]
  case zero | named | expected => rfl
  case neg x | scale x | map x | sample x => simp only [moved, eval, x h] <;> rfl
  case random i more x =>
    simp only [moved, eval, x h]
    refine congrArg _ (funext fun p => ?_)
    simp only [List.getD_eq_getElem?_getD, List.getElem?_map]; cases more[p]? <;> rfl
  case mean S u x =>
    simp only [moved, eval, x h]
    refine (M.draws.over_exchange (Draw.moved_back back) (u.finite M) ω).trans (congrArg (law.over · _ _) (funext ?_))
    rintro ⟨name, _ | k⟩
    · exact contains_map (Draw.moved_back back) S (draw name)
    · exact contains_map (Draw.moved_back back) S ⟨name, 1⟩

end Language
