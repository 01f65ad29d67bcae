/-! The family `q-contraction`: two runs of synchronous Q-learning with the same rewards and transitions. -/
section QLearning

theorem largest_le {n} {f : Fin (n + 1) → K} {c : K} : largest f ≤ c ↔ ∀ i, f i ≤ c := by
  induction n with
  | zero => simp [largest]
  | succ n ih => rw [largest, max_le_iff', ih, Fin.forall_fin_succ (n := n + 1)]

theorem le_largest {n} (f : Fin (n + 1) → K) (i) : f i ≤ largest f := largest_le.1 (le_refl _) i

variable {states actions : Nat}

theorem gap_le {Q Q' : Table states actions K} {c : K} :
    gap Q Q' ≤ c ↔ ∀ s a, Q s a - Q' s a ≤ c ∧ -(Q s a - Q' s a) ≤ c := by
  simp only [gap, largest_le, abs_le]

theorem largest_sub {n} {f g : Fin (n + 1) → K} {c : K} (h : ∀ i, f i - g i ≤ c) : largest f ≤ largest g + c :=
  largest_le.2 fun i => by have := h i; have := le_largest g i; clear h; grind

/-- The paper's (12). -/
def qStep (eta gamma : K) (reward : Table states actions K) (next : Table states actions (Fin (states + 1)))
    (Q : Table states actions K) : Table states actions K :=
  fun s a => (1 - eta) * Q s a + eta * (reward s a + gamma * largest (Q (next s a)))

/-- What the rate leaves to spare where an entry of Q − Q' has the sign of the largest one, and the other sign. -/
def qSlack {α : Type} [Add α] [Sub α] [Mul α] [OfNat α 1] (eta gamma rate : α) : List α :=
  [rate - eta * gamma - (1 - eta), rate - eta * gamma + (1 - eta)]

variable {eta gamma rate : K}

/-- The bound holds on every path, not only in the mean. -/
theorem q_pathwise (he : 0 < eta) (hg : 0 ≤ gamma) (slack : ∀ x ∈ qSlack eta gamma rate, 0 ≤ x) (reward next)
    (Q Q' : Table states actions K) :
    gap (qStep eta gamma reward next Q) (qStep eta gamma reward next Q') ≤ rate * gap Q Q' := by
  have entry := (gap_le (Q := Q) (Q' := Q')).1 (le_refl _)
  generalize gap Q Q' = c at *
  refine gap_le.2 fun s a => ?_
  have weight := mul_nonneg (le_of_lt he) hg
  have up := mul_le_mul_of_nonneg_left (largest_sub fun a' => (entry (next s a) a').1) weight
  have down := mul_le_mul_of_nonneg_left
    (largest_sub fun a' => AddCommGroup.neg_sub _ (Q' _ _) ▸ (entry (next s a) a').2) weight
  have ⟨above, below⟩ := entry s a
  simp only [qSlack, List.forall_mem_cons] at slack
  have ⟨same, other, _⟩ := slack
  rw [← OrderedAdd.sub_nonneg_iff] at above below
  have := mul_nonneg same above; have := mul_nonneg same below
  have := mul_nonneg other above; have := mul_nonneg other below
  simp only [qStep]; clear entry slack; constructor <;> grind

variable {law : Law K Ω} {reward : Ω → Table states actions K} {next : Ω → Table states actions (Fin (states + 1))}

theorem q_at_rate (he : 0 < eta) (hg : 0 ≤ gamma) (slack : ∀ x ∈ qSlack eta gamma rate, 0 ≤ x) :
    Contracts law (fun ξ => qStep eta gamma (reward ξ) (next ξ)) gap rate := by
  suffices one : _ from ⟨one, unroll_pair (fun Q Q' => by have := (gap_le (Q := Q) (Q' := Q')).1 (le_refl _) 0 0; grind) one⟩
  exact fun Q Q' => law.const (rate * gap Q Q') ▸ law.mono fun _ => q_pathwise he hg slack _ _ Q Q'

theorem q_at_some_rate (he : 0 < eta) (hg : 0 ≤ gamma) (slack : ∀ x ∈ qSlack eta gamma 1, 0 < x) :
    ∃ rate, 0 ≤ rate ∧ rate < 1 ∧ Contracts law (fun ξ => qStep eta gamma (reward ξ) (next ξ)) gap rate := by
  simp only [qSlack, List.forall_mem_cons] at slack
  have ⟨same, other, _⟩ := slack
  have weight := mul_nonneg (le_of_lt he) hg
  have sizes := le_abs (1 - eta)
  clear slack
  refine ⟨abs (1 - eta) + eta * gamma, by grind, by grind [abs, max_def], q_at_rate he hg ?_⟩
  simp [qSlack]; grind

end QLearning
