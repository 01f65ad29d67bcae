/-! From the definition of each class to its other inequalities, which bear their names in the catalogue. -/
section Classes

variable {f : V → K} {g F : V → V} {b c t : K}

/-- The curvature of f is at least b, or at most c. -/
def Above (b : K) (f : V → K) (g : V → V) : Prop := ∀ u v, f v + ⟪g v, u - v⟫ + b / 2 * norm2 (u - v) ≤ f u
def Below (c : K) (f : V → K) (g : V → V) : Prop := ∀ u v, f u ≤ f v + ⟪g v, u - v⟫ + c / 2 * norm2 (u - v)

theorem Above.convex (h : ∀ u v, f v + ⟪g v, u - v⟫ ≤ f u) : Above 0 f g := fun u v => by have := h u v; clear h; grind
theorem Above.strongly_convex (h : Above c f g) : Above c f g := h
theorem Above.weakly_convex (h : ∀ u v, f v + ⟪g v, u - v⟫ - c / 2 * norm2 (u - v) ≤ f u) : Above (-c) f g :=
  fun u v => by have := h u v; clear h; grind
theorem Above.smooth (h : ∀ u v, f v + ⟪g v, u - v⟫ - c / 2 * norm2 (u - v) ≤ f u) : Above (-c) f g := .weakly_convex h

/-- The best w is p / k. -/
theorem best_step {p : V} {k r : K} (sign : 0 ≤ k) (h : ∀ w, 2 * ⟪p, w⟫ - k * ⟪w, w⟫ ≤ r) : ⟪p, p⟫ ≤ k * r := by
  by_cases flat : k = 0
  · refine Classical.byContradiction fun long => ?_
    have far := h (((r + 1) / ⟪p, p⟫) ⬝ p)
    have near := h 0
    clear h; subst flat; expand at far near
    rw [Field.div_mul_cancel (by clear far; grind)] at far
    simp only [Semiring.zero_mul] at far; grind
  · have scaled := mul_le_mul_of_nonneg_left (h (k⁻¹ ⬝ p)) sign
    refine le_of_eq_of_le ?_ scaled
    clear h scaled; expand; grind

theorem nonneg_at_zero {x y : K} (h : ∀ s, 0 < s → s ≤ 1 → 0 ≤ x + s * y) : 0 ≤ x := Classical.byContradiction fun negative => by
  have one := h 1 (by clear h; grind) (le_refl _)
  have positive : 0 < 2 * y := by clear h; grind
  have cancel := Field.div_mul_cancel (x := -x) (Preorder.ne_of_gt positive)
  generalize -x / (2 * y) = s at cancel
  have := h s (pos_of_mul positive (by clear h; grind))
    (OrderedAdd.sub_nonneg_iff.1 (nonneg_of_mul positive (by clear h; grind)))
  clear h; grind

namespace Derived

theorem «strongly monotone gradients» (h : Above c f g) (u v) : c * norm2 (u - v) ≤ ⟪g u - g v, u - v⟫ := by
  have first := h u v; have second := h v u
  clear h; expand at first second ⊢; grind

theorem «monotone gradients» (h : ∀ u v, f v + ⟪g v, u - v⟫ ≤ f u) (u v) : 0 ≤ ⟪g u - g v, u - v⟫ :=
  Semiring.zero_mul (norm2 (u - v)) ▸ «strongly monotone gradients» (.convex h) u v

theorem convexity (sign : 0 ≤ c) (h : Above c f g) (u v) : f v + ⟪g v, u - v⟫ ≤ f u := by
  have := h u v; have : 0 ≤ c * norm2 (u - v) := mul_nonneg sign (InnerSpace.nonneg _)
  clear h; grind

theorem monotonicity (sign : 0 ≤ c) (h : ∀ u v, c * norm2 (u - v) ≤ ⟪F u - F v, u - v⟫) (u v) : 0 ≤ ⟪F u - F v, u - v⟫ :=
  le_trans (mul_nonneg sign (InnerSpace.nonneg _)) (h u v)

theorem interpolation (above : Above b f g) (below : Below c f g) (u v) :
    norm2 (g u - g v - b ⬝ (u - v)) ≤ 2 * (c - b) * (f u - (f v + ⟪g v, u - v⟫) - b / 2 * norm2 (u - v)) := by
  by_cases order : 0 ≤ c - b
  · refine le_of_le_of_eq (best_step (r := 2 * (f u - (f v + ⟪g v, u - v⟫) - b / 2 * norm2 (u - v))) order fun w => ?_)
      (by clear above below; grind)
    have := le_trans (above (u - w) v) (below (u - w) u)
    clear above below; expand at this ⊢; simp only [dot_comm w, dot_comm v u] at this ⊢; grind
  · have point (w : V) : w = 0 := InnerSpace.ext _ _ fun a => by
      have := le_trans (above w 0) (below w 0)
      clear above below; expand at this
      have := nonneg_of_mul (a := b - c) (b := -⟪w, w⟫) (by grind) (by grind)
      rw [zero_dot, dot_eq_zero (by grind)]
    rw [point u, point v]; clear above below point; expand; grind

theorem «two-sided curvature» (above : Above b f g) (below : Below c f g) (u v) :
    0 ≤ ⟪g u - g v - b ⬝ (u - v), c ⬝ (u - v) - (g u - g v)⟫ := by
  have first := interpolation above below u v; have second := interpolation above below v u
  clear above below; expand at first second ⊢
  simp only [dot_comm u (g _), dot_comm v (g _), dot_comm v u, dot_comm (g v) (g u)] at first second ⊢; grind

theorem «Lipschitz gradients» (below : Below c f g) (h : ∀ u v, f v + ⟪g v, u - v⟫ - c / 2 * norm2 (u - v) ≤ f u) (u v) :
    norm2 (g u - g v) ≤ c ^ 2 * norm2 (u - v) := by
  have := «two-sided curvature» (.smooth h) below u v
  clear below h; generalize g u - g v = p, u - v = z at *
  expand at this ⊢; rw [dot_comm z p] at this; grind

theorem «smooth convexity» (sign : 0 ≤ b) (above : Above b f g) (below : Below c f g) (u v) :
    norm2 (g u - g v) ≤ 2 * c * (f u - (f v + ⟪g v, u - v⟫)) := by
  have := interpolation (.convex (convexity sign above)) below u v
  clear above below; generalize g u - g v = p, u - v = z at *
  expand at this ⊢; grind

theorem cocoercivity (sign : 0 ≤ b) (above : Above b f g) (below : Below c f g) (u v) :
    norm2 (g u - g v) ≤ c * ⟪g u - g v, u - v⟫ := by
  have := «two-sided curvature» (.convex (convexity sign above)) below u v
  clear above below; generalize g u - g v = p, u - v = z at *
  expand at this ⊢; grind

theorem «smoothness at the minimum» {xs} (sign : 0 ≤ c) (below : Below c f g) (least : ∀ u, f xs ≤ f u) (u) :
    norm2 (g u) ≤ 2 * c * (f u - f xs) := by
  refine le_of_le_of_eq (best_step (r := 2 * (f u - f xs)) sign fun w => ?_) (by clear below least; grind)
  have := le_trans (least _) (below (u - w) u)
  clear below least; expand at this; grind

theorem «the prox inequality» {prox} (sign : 0 ≤ t) (above : Above b f g) (h : IsProx f t prox) (u v) :
    ⟪v - prox v, u - prox v⟫ + t * b / 2 * norm2 (u - prox v) ≤ t * (f u - f (prox v)) := by
  have least := h v
  generalize prox v = p at least; clear h
  refine OrderedAdd.sub_nonneg_iff.1 (nonneg_at_zero (y := (1 + t * b) / 2 * norm2 (u - p)) fun s low high => nonneg_of_mul low ?_)
  have ⟨m, between⟩ : ∃ m, m = p + s ⬝ (u - p) := ⟨_, rfl⟩
  have first := mul_nonneg (mul_nonneg sign (le_of_lt low)) (OrderedAdd.sub_nonneg_iff.2 (above u m))
  have second := mul_nonneg (mul_nonneg sign (OrderedAdd.sub_nonneg_iff.2 high)) (OrderedAdd.sub_nonneg_iff.2 (above p m))
  refine le_of_le_of_eq (add_nonneg (add_nonneg first second) (OrderedAdd.sub_nonneg_iff.2 (least m))) ?_
  clear first second least above; generalize f m = value, g m = slope
  subst between; expand; simp only [dot_comm p u, dot_comm v u, dot_comm v p]; grind

theorem «the prox equation» {prox} (sign : 0 ≤ t) (size : 0 ≤ c) (below : Below c f g) (h : IsProx f t prox) (v) :
    prox v + t ⬝ g (prox v) = v := by
  have least := h v
  generalize prox v = p at least; clear h
  have flat := best_step (p := p + t ⬝ g p - v) (k := t * c + 1) (r := 0)
    (add_nonneg (mul_nonneg sign size) (le_of_lt OrderedRing.zero_lt_one)) fun w => by
      have first := mul_le_mul_of_nonneg_left (below (p - w) p) sign
      have second := least (p - w)
      clear below least; expand at first second ⊢; simp only [dot_comm w] at first second ⊢; grind
  rw [Semiring.mul_zero] at flat
  exact InnerSpace.ext _ _ fun a => AddCommGroup.sub_eq_zero_iff.1 (sub_dot _ v a ▸ dot_eq_zero flat a)

theorem «the projection inequality» {set} {project : V → V} (h : IsProjection set project) (u v) (inside : set u) :
    ⟪v - project v, u - project v⟫ ≤ 0 := by
  refine OrderedAdd.sub_nonneg_iff.1 (nonneg_at_zero (y := norm2 (u - project v) / 2) fun s low high => nonneg_of_mul low ?_)
  have := h.nearest v _ (h.convex u _ s inside (h.inside v) (le_of_lt low) high)
  generalize project v = p at this ⊢; generalize u - p = z at this ⊢
  clear h inside; expand at this ⊢; simp only [dot_comm z] at this ⊢; grind

end Derived

/-! What each sample has, their mean has -/

variable {law : Expectation K (Outcome Ω)} (draws : IndependentDraws law) {fₛ : V → Ω → K} {gₛ : V → Ω → V}
  (values : MeanOfValues law fₛ f) (maps : MeanOfMaps law gₛ g)
include draws

theorem mean_difference (maps : MeanOfMaps law gₛ g) (u v) :
    law.HasVector (fun ω => gₛ u (ω (draw 0)) - gₛ v (ω (draw 0))) (g u - g v) := fun a =>
  (draws.add (maps u (draw 0) a) (draws.scale (-1) (maps v (draw 0) a))).of
    (fun _ => by clear maps; expand; grind) (by clear maps; expand; grind)

/-- Jensen's inequality. -/
theorem mean_square {X : Outcome Ω → V} {m} (h : law.HasVector X m) {bound r} (mean : law.Has bound r)
    (each : ∀ ω, norm2 (X ω) ≤ bound ω) : norm2 m ≤ r := by
  have := draws.mono (draws.scale 2 (h m)) (draws.add mean (draws.const ⟪m, m⟫)) fun ω => by
    have square := InnerSpace.nonneg (X ω - m); have own := each ω
    clear each h mean; expand at square own; rw [dot_comm m] at square; grind
  clear each h mean; rw [norm2]; grind

namespace Inherited

theorem monotonicity (maps : MeanOfMaps law gₛ g) {r : V → V → K} (h : ∀ ξ u v, r u v ≤ ⟪gₛ u ξ - gₛ v ξ, u - v⟫) (u v) :
    r u v ≤ ⟪g u - g v, u - v⟫ := draws.mono (draws.const _) (mean_difference draws maps u v _) fun _ => h ..

theorem «the Lipschitz bound» (maps : MeanOfMaps law gₛ g) (h : ∀ ξ u v, norm2 (gₛ u ξ - gₛ v ξ) ≤ c ^ 2 * norm2 (u - v)) (u v) :
    norm2 (g u - g v) ≤ c ^ 2 * norm2 (u - v) := mean_square draws (mean_difference draws maps u v) (draws.const _) fun _ => h ..

theorem «strong monotonicity» (maps : MeanOfMaps law gₛ g) (h : ∀ ξ u v, c * norm2 (u - v) ≤ ⟪gₛ u ξ - gₛ v ξ, u - v⟫) (u v) :
    c * norm2 (u - v) ≤ ⟪g u - g v, u - v⟫ := monotonicity draws maps h u v

theorem cocoercivity (maps : MeanOfMaps law gₛ g) (h : ∀ ξ u v, norm2 (gₛ u ξ - gₛ v ξ) ≤ c * ⟪gₛ u ξ - gₛ v ξ, u - v⟫) (u v) :
    norm2 (g u - g v) ≤ c * ⟪g u - g v, u - v⟫ :=
  mean_square draws (mean_difference draws maps u v) (draws.scale c (mean_difference draws maps u v _)) fun _ => h ..

theorem minimum (values : MeanOfValues law fₛ f) {xs} (h : ∀ ξ u, fₛ xs ξ ≤ fₛ u ξ) (u) : f xs ≤ f u :=
  draws.mono (values xs (draw 0)) (values u (draw 0)) fun _ => h ..

include values maps

theorem tangent (u v) : law.Has (fun ω => fₛ v (ω (draw 0)) + ⟪gₛ v (ω (draw 0)), u - v⟫) (f v + ⟪g v, u - v⟫) :=
  draws.add (values v _) (maps v _ _)

theorem convexity (h : ∀ ξ u v, fₛ v ξ + ⟪gₛ v ξ, u - v⟫ ≤ fₛ u ξ) (u v) : f v + ⟪g v, u - v⟫ ≤ f u :=
  draws.mono (tangent draws values maps u v) (values u (draw 0)) fun _ => h ..

theorem «strong convexity» (h : ∀ ξ, Above c (fₛ · ξ) (gₛ · ξ)) : Above c f g := fun u v =>
  draws.mono (draws.add (tangent draws values maps u v) (draws.const _)) (values u (draw 0)) fun _ => h _ u v

theorem smoothness (h : ∀ ξ, Below c (fₛ · ξ) (gₛ · ξ)) : Below c f g := fun u v =>
  draws.mono (values u (draw 0)) (draws.add (tangent draws values maps u v) (draws.const _)) fun _ => h _ u v

theorem «weak convexity» (h : ∀ ξ u v, fₛ v ξ + ⟪gₛ v ξ, u - v⟫ - c / 2 * norm2 (u - v) ≤ fₛ u ξ) (u v) :
    f v + ⟪g v, u - v⟫ - c / 2 * norm2 (u - v) ≤ f u := by
  have := «strong convexity» draws values maps (fun ξ => .weakly_convex (h ξ)) u v
  clear h values maps; grind

theorem «smoothness from below» (h : ∀ ξ u v, fₛ v ξ + ⟪gₛ v ξ, u - v⟫ - c / 2 * norm2 (u - v) ≤ fₛ u ξ) (u v) :
    f v + ⟪g v, u - v⟫ - c / 2 * norm2 (u - v) ≤ f u := «weak convexity» draws values maps h u v

theorem «bounded gradients» (h : ∀ ξ u, norm2 (gₛ u ξ) ≤ c ^ 2) (u) : norm2 (g u) ≤ c ^ 2 :=
  mean_square draws (maps u (draw 0)) (draws.const _) fun _ => h ..

end Inherited
end Classes
