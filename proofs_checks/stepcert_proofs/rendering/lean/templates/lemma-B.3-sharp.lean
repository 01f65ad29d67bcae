$field
    (eta gamma : K) (domain : $domain) :
    let step {states actions} (reward : Table states actions K) (next : Table states actions (Fin (states + 1)))
        (Q : Table states actions K) : Table states actions K :=
      fun s a => $update
    let rate : K := $sharp_rate
    (∀ {states actions} reward next (Q Q' : Table states actions K),
      gap (step reward next Q) (step reward next Q') ≤ rate * gap Q Q') ∧
    (∃ reward next, ∃ Q Q' : Table 0 1 K, gap Q Q' = 1 ∧ gap (step reward next Q) (step reward next Q') = rate) ∧
    (rate ≤ $rate ↔ eta ≤ $max_step) ∧
    (rate < 1 ↔ eta < $stable_step)

  intro step rate
  have ⟨eta0, gamma0, gamma1⟩ := domain
  have sharp : rate = abs (1 - eta) + eta * gamma := by simp only [rate, abs, max_def]; grind
  refine ⟨fun reward next Q Q' => ?_, ⟨_, _, sharp ▸ q_attained eta0 gamma0⟩, ?_, ?_⟩
  · have ⟨law, _⟩ := coin (K := K) (p := 1) (by grind) (by grind)
    have bound := (one_step eta gamma domain law (fun _ => reward) (fun _ => next)).1 Q Q'
    rwa [law.const] at bound
  · simp only [sharp, abs, max_def]; grind
  · have := OrderedRing.mul_lt_mul_of_pos_left gamma1 eta0
    rw [Field.div_eq_mul_inv, Field.IsOrdered.lt_mul_inv_iff_mul_lt _ _ (by grind)]
    simp only [sharp, abs, max_def]; grind
