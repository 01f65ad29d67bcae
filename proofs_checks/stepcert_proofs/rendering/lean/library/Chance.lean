/-! General laws, independent draws, batches, coins and square integrability. -/

/-- A mean, and the functions on which it is meant. -/
structure Expectation (K Ω : Type) where
  Integrable : (Ω → K) → Prop
  mean : (Ω → K) → K

/-- f is integrable, and its mean is a. -/
def Expectation.Has (law : Expectation K Ω) (f : Ω → K) (a : K) : Prop := law.Integrable f ∧ law.mean f = a

/-- The mean is linear and monotone on the integrable functions. The integral of any probability measure is such a mean. -/
structure Expectation.IsLaw (law : Expectation K Ω) : Prop where
  const : ∀ a, law.Has (fun _ => a) a
  add : ∀ {f g a b}, law.Has f a → law.Has g b → law.Has (fun ξ => f ξ + g ξ) (a + b)
  scale : ∀ c {f a}, law.Has f a → law.Has (fun ξ => c * f ξ) (c * a)
  mono : ∀ {f g a b}, law.Has f a → law.Has g b → (∀ ξ, f ξ ≤ g ξ) → a ≤ b

/-- The random vector X has the mean v. -/
def Expectation.HasVector (law : Expectation K Ω) (X : Ω → V) (v : V) : Prop := ∀ a, law.Has (fun ξ => ⟪X ξ, a⟫) ⟪v, a⟫

/-- The mean of a random vector, if it has one. -/
def Expectation.vector (law : Expectation K Ω) (X : Ω → V) : V := @Classical.epsilon V ⟨0⟩ (law.HasVector X)

/-- A draw of the lemma has `copy = 0`. Its copies in a batch are numbered from 1. -/
structure Draw where
  name : Nat
  copy : Nat
  deriving DecidableEq

def draw (name : Nat) : Draw := ⟨name, 0⟩

/-- The results of all draws. -/
abbrev Outcome (Ω : Type) := Draw → Ω

/-- The outcome ω, with the chosen draws taken from ω'. -/
def redraw (chosen : Draw → Bool) (ω ω' : Outcome Ω) : Outcome Ω := fun i => bif chosen i then ω' i else ω i

/-- The first copy of a draw stands for its whole batch. -/
def Draw.source (i : Draw) : Draw := ⟨i.name, match i.copy with | 0 => 0 | _ + 1 => 1⟩

def only (draws : List Draw) (i : Draw) : Bool := draws.contains i.source

/-- The draws are independent and have one law. Any product of copies of one probability measure is of this kind. -/
structure IndependentDraws (law : Expectation K (Outcome Ω)) : Prop extends law.IsLaw where
  /-- Fubini's theorem: one may take the mean over some of the draws first. -/
  fubini : ∀ chosen {f g a}, law.Has f a → (∀ ω, law.Has (fun ω' => f (redraw chosen ω ω')) (g ω)) → law.Has g a
  /-- Exchanging draws changes no mean. -/
  exchange : ∀ swap : Draw → Draw, (∀ i, swap (swap i) = i) → ∀ {f a}, law.Has f a → law.Has (fun ω => f (ω ∘ swap)) a

/-- Exchanges the draw of each of these names with its copy number n + 1. -/
def copy (names : List Nat) (n : Nat) (i : Draw) : Draw :=
  bif names.contains i.name then ⟨i.name, match i.copy with | 0 => n + 1 | k + 1 => if k = n then 0 else k + 1⟩ else i

/-- The mean of X over a batch of `size` fresh copies of these draws. -/
def batchMean (size : Nat) (draws : List Draw) (X : Outcome Ω → V) (ω : Outcome Ω) : V :=
  (1 / (size : K)) ⬝ sum size fun n => X (ω ∘ copy (draws.map Draw.name) n)

/-- The mean over a coin that shows `true` with probability p: of a number, of a vector, and jointly with a law. -/
def toss (p : K) (f : Bool → K) : K := p * f true + (1 - p) * f false
def tossVector (p : K) (X : Bool → V) : V := p ⬝ X true + (1 - p) ⬝ X false
def Expectation.withCoin (law : Expectation K Ω) (p : K) : Expectation K (Bool × Ω) :=
  ⟨fun f => ∀ coin, law.Integrable fun ξ => f (coin, ξ), fun f => toss p fun coin => law.mean fun ξ => f (coin, ξ)⟩

/-- The law of a lemma with no draws. -/
def certain : Expectation K (Outcome Unit) := ⟨fun _ => True, fun f => f fun _ => ()⟩

/-- f is integrable, also with any of the draws held fixed. -/
def Expectation.Finite (law : Expectation K (Outcome Ω)) (f : Outcome Ω → K) : Prop :=
  ∀ chosen ω, law.Integrable fun ω' => f (redraw chosen ω ω')

/-- A space of square-integrable random vectors, such as that of all of them. -/
structure SquareIntegrable (law : Expectation K (Outcome Ω)) (V : Type) [InnerSpace K V] where
  has : (Outcome Ω → V) → Prop
  dot : ∀ {X Y}, has X → has Y → law.Finite fun ω => ⟪X ω, Y ω⟫
  const : ∀ v, has fun _ => v
  add : ∀ {X Y}, has X → has Y → has fun ω => X ω + Y ω
  scale : ∀ c {X}, has X → has fun ω => c ⬝ X ω
  exchange : ∀ swap : Draw → Draw, (∀ i, swap (swap i) = i) → ∀ {X}, has X → has fun ω => X (ω ∘ swap)
  mean : ∀ chosen {X}, has X → ∃ Y, has Y ∧ ∀ ω, law.HasVector (fun ω' => X (redraw chosen ω ω')) (Y ω)

section
variable {law : Expectation K (Outcome Ω)} (L2 : SquareIntegrable law V)

/-- At a square-integrable point, a map or its sample is square-integrable, and a function or its sample is integrable. -/
def SquareIntegrable.Map (F : V → V) : Prop := ∀ X, L2.has X → L2.has fun ω => F (X ω)
def SquareIntegrable.SampleMap (F : V → Ω → V) : Prop := ∀ i X, L2.has X → L2.has fun ω => F (X ω) (ω i)
def SquareIntegrable.Value (f : V → K) : Prop := ∀ X, L2.has X → law.Finite fun ω => f (X ω)
def SquareIntegrable.SampleValue (f : V → Ω → K) : Prop := ∀ i X, L2.has X → law.Finite fun ω => f (X ω) (ω i)
end

/-- The samples are unbiased. -/
def MeanOfMaps (law : Expectation K (Outcome Ω)) (sample : V → Ω → V) (F : V → V) : Prop :=
  ∀ u i, law.HasVector (fun ω => sample u (ω i)) (F u)
def MeanOfValues (law : Expectation K (Outcome Ω)) (sample : V → Ω → K) (f : V → K) : Prop :=
  ∀ u i, law.Has (fun ω => sample u (ω i)) (f u)

/-- The mean of `size` after t steps from a state, each step with fresh randomness. -/
def Expectation.after (law : Expectation K Ω) (step : State → Ω → State) (size : State → K) : Nat → State → K
  | 0, state => size state
  | t + 1, state => law.mean fun ξ => law.after step size t (step state ξ)

/-- All those means exist. -/
def Expectation.FiniteAlong (law : Expectation K Ω) (step : State → Ω → State) (size : State → K) : Prop :=
  ∀ t state, law.Integrable fun ξ => law.after step size t (step state ξ)

/-! Implicit steps -/

def IsProx (f : V → K) (t : K) (prox : V → V) : Prop :=
  ∀ v u, t * f (prox v) + norm2 (prox v - v) / 2 ≤ t * f u + norm2 (u - v) / 2

def IsResolvent (F : V → V) (t : K) (resolvent : V → V) : Prop := ∀ v, resolvent v + t ⬝ F (resolvent v) = v

/-- The set is convex, and `project v` is a nearest point to v in it. -/
structure IsProjection (set : V → Prop) (project : V → V) : Prop where
  convex : ∀ u v (s : K), set u → set v → 0 ≤ s → s ≤ 1 → set (v + s ⬝ (u - v))
  inside : ∀ v, set (project v)
  nearest : ∀ v u, set u → norm2 (project v - v) ≤ norm2 (u - v)
