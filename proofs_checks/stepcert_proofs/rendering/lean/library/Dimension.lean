/-! Finite dimension. -/

/-- The space has an orthonormal basis of n vectors. -/
def HasDimension (V : Type) [InnerSpace K V] (n : Nat) : Prop :=
  ∃ e : Nat → V, (∀ i < n, norm2 (e i) = 1) ∧ ∀ x, norm2 x = sum n fun i => ⟪x, e i⟫ ^ 2

/-- The covariance of a centred random vector has operator norm at most `bound`. -/
def CovarianceAtMost (law : Law K Ω) (noise : Ω → V) (bound : K) : Prop :=
  ∀ a, 𝔼[ξ ∼ law, ⟪noise ξ, a⟫ ^ 2] ≤ bound * norm2 a
