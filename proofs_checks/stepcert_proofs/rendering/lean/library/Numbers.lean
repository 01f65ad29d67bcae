/-! Numbers and chance: the words that every statement uses. -/

/-- An ordered field, such as the real numbers. -/
class OrderedField (K : Type) extends Field K, LE K, LT K, IsLinearOrder K, LawfulOrderLT K, OrderedRing K

instance : OrderedField Rat := {}

variable {K Ω State : Type} [OrderedField K]

open Classical in instance : Min K := ⟨fun a b => if a ≤ b then a else b⟩
open Classical in instance : Max K := ⟨fun a b => if a ≤ b then b else a⟩
def abs (a : K) : K := max a (-a)

/-- A square root, which is 0 below 0. The real numbers have one. -/
def IsSqrt (sqrt : K → K) : Prop := ∀ a, 0 ≤ sqrt a ∧ sqrt a ^ 2 = max 0 a

/-- f 0 + … + f (n - 1). -/
def sum {α : Type} [Add α] [OfNat α 0] : Nat → (Nat → α) → α
  | 0, _ => 0
  | n + 1, f => f 0 + sum n fun i => f (i + 1)

/-- A law, given by its expectation. Every law with finitely many outcomes is one. -/
structure Law (K Ω : Type) [OrderedField K] where
  mean : (Ω → K) → K
  add : ∀ f g, mean (fun ξ => f ξ + g ξ) = mean f + mean g
  scale : ∀ a f, mean (fun ξ => a * f ξ) = a * mean f
  const : ∀ a, mean (fun _ => a) = a
  mono : ∀ {f g}, (∀ ξ, f ξ ≤ g ξ) → mean f ≤ mean g

/-- The law of a list of n independent draws. -/
def Law.draws (law : Law K Ω) : Nat → Law K (List Ω)
  | 0 => ⟨fun f => f [], fun _ _ => rfl, fun _ _ => rfl, fun _ => rfl, fun h => h []⟩
  | n + 1 =>
    let rest := law.draws n
    ⟨fun f => 𝔼[ξ ∼ law, 𝔼[ξs ∼ rest, f (ξ :: ξs)]], by simp [Law.add], by simp [Law.scale],
      by simp [Law.const], fun h => law.mono fun _ => rest.mono fun _ => h _⟩

/-- The state after one step for each draw. -/
def run (step : Ω → State → State) (start : State) (draws : List Ω) : State :=
  draws.foldl (fun state ξ => step ξ state) start
