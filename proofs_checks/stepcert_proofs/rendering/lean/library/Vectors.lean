/-! Vectors and gradients. -/

/-- An inner-product space of any dimension. The laws of a vector space follow from `ext`. -/
class InnerSpace (K : outParam Type) (V : Type) [OrderedField K] extends Zero V, Add V, Sub V, Neg V where
  scale : K → V → V
  dot : V → V → K
  comm : ∀ x y, dot x y = dot y x
  nonneg : ∀ x, 0 ≤ dot x x
  ext : ∀ x y, (∀ a, dot x a = dot y a) → x = y
  zero_dot : ∀ a, dot 0 a = 0
  add_dot : ∀ x y a, dot (x + y) a = dot x a + dot y a
  sub_dot : ∀ x y a, dot (x - y) a = dot x a - dot y a
  neg_dot : ∀ x a, dot (-x) a = -dot x a
  scale_dot : ∀ c x a, dot (scale c x) a = c * dot x a

variable {V : Type} [InnerSpace K V]

def norm2 (x : V) : K := ⟪x, x⟫

/-- The distance is positive definite. -/
def Separates (distance : State → State → K) : Prop :=
  (∀ u v, 0 ≤ distance u v) ∧ ∀ u v, distance u v = 0 → u = v

/-- The gradient of a function with curvature between `low` and `high` obeys this inequality:
with `low = m` and `high = L` it is that of an m-strongly convex, L-smooth function. See `Curvature.of_function`. -/
def Curvature (low high : K) (grad : V → V) : Prop :=
  ∀ x y, 0 ≤ ⟪grad x - grad y - low ⬝ (x - y), high ⬝ (x - y) - (grad x - grad y)⟫

/-- The mean of the sample gradients is the gradient. -/
def Unbiased (law : Law K Ω) (sample : Ω → V → V) (gradient : V → V) : Prop :=
  ∀ x a, 𝔼[ξ ∼ law, ⟪sample ξ x, a⟫] = ⟪gradient x, a⟫
