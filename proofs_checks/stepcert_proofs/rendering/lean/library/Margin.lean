/-! A positive definite matrix stays so after a small change. This turns "rate 1, strictly" into "some rate below 1". -/
section Margin

def Bounded (f : K → K) : Prop := ∃ c, ∀ ε, 0 ≤ ε → ε ≤ 1 → -c ≤ f ε ∧ f ε ≤ c

theorem Bounded.const (a : K) : Bounded fun _ => a := ⟨abs a, fun _ _ _ => by have := le_abs a; grind⟩
theorem Bounded.id : Bounded fun ε : K => ε := ⟨1, by grind⟩

theorem Bounded.add {f g : K → K} : Bounded f → Bounded g → Bounded fun ε => f ε + g ε
  | ⟨c, hf⟩, ⟨d, hg⟩ => ⟨c + d, fun ε lo hi => by have := hf ε lo hi; have := hg ε lo hi; grind⟩

theorem Bounded.sub {f g : K → K} : Bounded f → Bounded g → Bounded fun ε => f ε - g ε
  | ⟨c, hf⟩, ⟨d, hg⟩ => ⟨c + d, fun ε lo hi => by have := hf ε lo hi; have := hg ε lo hi; grind⟩

theorem Bounded.mul {f g : K → K} : Bounded f → Bounded g → Bounded fun ε => f ε * g ε
  | ⟨c, hf⟩, ⟨d, hg⟩ => ⟨c * d, fun ε lo hi => by
    have ⟨f₁, f₂⟩ := hf ε lo hi
    have ⟨g₁, g₂⟩ := hg ε lo hi
    rw [← OrderedAdd.sub_nonneg_iff] at f₁ f₂ g₁ g₂
    have := mul_nonneg f₁ g₁; have := mul_nonneg f₁ g₂; have := mul_nonneg f₂ g₁; have := mul_nonneg f₂ g₂
    grind⟩

theorem Definite.perturb {n} {D : Matrix K} (h : Definite n D) (H : K → Matrix K)
    (bounded : ∀ i j, Bounded fun ε => H ε i j) :
    ∃ δ, 0 < δ ∧ δ ≤ 1 ∧ ∀ ε, 0 ≤ ε → ε ≤ δ → Definite n fun i j => D i j - ε * H ε i j := by
  induction n generalizing D H with
  | zero => exact ⟨1, OrderedRing.zero_lt_one, le_refl _, fun _ _ _ => trivial⟩
  | succ n ih =>
    let change (ε : K) (i j k l : Nat) := D i j * H ε k l + H ε i j * (D k l - ε * H ε k l)
    have small (i j k l) : Bounded fun ε => change ε i j k l :=
      ((Bounded.const _).mul (bounded k l)).add ((bounded i j).mul ((Bounded.const _).sub (.mul .id (bounded k l))))
    have ⟨δ, positive, below, others⟩ := ih h.2 (fun ε i j => change ε 0 0 (i + 1) (j + 1) - change ε 0 (i + 1) 0 (j + 1))
      fun _ _ => (small ..).sub (small ..)
    have ⟨c, hc⟩ := bounded 0 0
    have c0 : 0 < c + 1 := by have := hc 0 (le_refl _) OrderedRing.zero_le_one; clear ih others hc; grind
    have room := mul_pos h.1 (Field.IsOrdered.inv_pos_iff.2 c0)
    refine ⟨min δ (D 0 0 * (c + 1)⁻¹), by rw [min_def]; split <;> assumption, by clear ih others hc; grind [min_def],
      fun ε lo hi => ?_⟩
    have ⟨hδ, hε⟩ : ε ≤ δ ∧ ε ≤ D 0 0 * (c + 1)⁻¹ := by rw [min_def] at hi; clear ih others hc; grind
    constructor
    · have := mul_le_mul_of_nonneg_left (hc ε lo (le_trans hδ below)).2 lo
      have := (Field.IsOrdered.le_mul_inv_iff_mul_le _ _ c0).1 hε
      have := h.1
      clear ih others hc hi hε room
      by_cases zero : ε = 0
      · subst zero; grind
      · grind
    · refine cast (congrArg _ ?_) (others ε lo hδ)
      funext i j; simp only [eliminate, change]; clear ih others hc hi hε room; grind

theorem Definite.dominates {n} {D M : Matrix K} (h : Definite n D) (hD : Symmetric D) (hM : Symmetric M) :
    ∃ ε, 0 < ε ∧ ε ≤ 1 ∧ ∀ G, Gram n G → ε * pair n M G ≤ pair n D G := by
  have ⟨ε, positive, below, definite⟩ := h.perturb (fun _ => M) fun _ _ => .const _
  refine ⟨ε, positive, below, fun G hG => ?_⟩
  have := (definite ε (le_of_lt positive) (le_refl _)).semidefinite.pair_nonneg
    (fun i j => by simp only [hD i j, hM i j]) hG
  rw [pair_comm, pair_combine n G 1 (-ε) 0 D M M (by grind), pair_comm n G D, pair_comm n G M] at this
  grind

end Margin
