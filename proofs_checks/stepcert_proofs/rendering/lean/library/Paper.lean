/-! What the paper's results need beyond their certificates. -/
section Paper

/-- The geometric sum of Lemma B.1, from a random start. -/
theorem limit_bound {rate offset limit : K} {after before : State → K} (start : Law K State) (t : Nat) (h0 : 0 ≤ rate)
    (nonneg : 0 ≤ limit) (fixed : offset = (1 - rate) * limit)
    (h : ∀ x, after x ≤ rate ^ t * before x + offset * sum t fun k => rate ^ k) :
    start.mean after ≤ rate ^ t * start.mean before + limit := by
  have geometric (n) : (1 - rate) * (sum n fun k => rate ^ k) = 1 - rate ^ n := by
    clear h fixed
    induction n with
    | zero => simp only [sum]; grind
    | succ n ih =>
      simp only [sum, Semiring.pow_succ, CommSemiring.mul_comm _ rate, sum_scale, Semiring.pow_zero]
      generalize rate ^ n = power at *; grind
  refine le_trans (start.mono h) ?_
  rw [start.add, start.scale, start.const, fixed, CommSemiring.mul_comm _ limit, Semiring.mul_assoc, geometric]
  have := mul_nonneg nonneg (pow_nonneg h0 t)
  generalize rate ^ t = power at *; clear h geometric; grind

/-- Two runs on quadratic losses of random curvature h. -/
theorem quadratic_step (law : Law K Ω) (h : Ω → K) (eta : K) (u v : V) :
    𝔼[ξ ∼ law, norm2 (u - eta ⬝ h ξ ⬝ u - (v - eta ⬝ h ξ ⬝ v))] =
      (1 - 2 * eta * law.mean h + eta ^ 2 * 𝔼[ξ ∼ law, h ξ ^ 2]) * norm2 (u - v) := by
  rw [law.linear.combine (norm2 (u - v)) (-2 * eta * norm2 (u - v)) (eta ^ 2 * norm2 (u - v)) (fun _ => 1) h (h · ^ 2)
    fun ξ => by expand; grind, law.const]
  grind

/-- With one state, two actions and no reward, the tables (1, −1) and (0, 0) move apart by the full factor. -/
theorem q_attained {eta gamma : K} (he : 0 < eta) (hg : 0 ≤ gamma) : ∃ Q Q' : Table 0 1 K, gap Q Q' = 1 ∧
    gap (qStep eta gamma (fun _ _ => 0) (fun _ _ => 0) Q) (qStep eta gamma (fun _ _ => 0) (fun _ _ => 0) Q') =
      abs (1 - eta) + eta * gamma := by
  have weight := mul_nonneg (le_of_lt he) hg
  have best : max (1 : K) (-1) = 1 ∧ max (0 : K) 0 = 0 := by grind [max_def]
  refine ⟨fun _ a => if a = 0 then 1 else -1, fun _ _ => 0, ?_, ?_⟩ <;>
    simp only [gap, qStep, largest, Fin.succ_ne_zero, ↓reduceIte, best, abs] <;> simp only [max_def] <;> grind (splits := 40)

/-- Equation (18), multiplied by the inverses of η, A and Aᵀ. `At` and `Bt` stand for Aᵀ and its inverse. -/
theorem long_run {R : Type} [Ring R] {eta inverse A B At Bt Lambda M : R} (central : ∀ X, eta * X = X * eta)
    (one : inverse * eta = 1) (left : B * A = 1) (right : At * Bt = 1)
    (h : A * Lambda + Lambda * At - eta * A * Lambda * At = eta * M) :
    inverse * Lambda * Bt + inverse * B * Lambda - Lambda = B * M * Bt := by
  have undo (X) : inverse * (B * eta) * X = B * X := by rw [← central, ← Semiring.mul_assoc, one, Semiring.one_mul]
  have spread : inverse * B * (A * Lambda + Lambda * At - eta * A * Lambda * At) * Bt =
      inverse * (B * A) * Lambda * Bt + inverse * B * Lambda * (At * Bt) - inverse * (B * eta) * A * Lambda * (At * Bt) := by
    clear central one left right h undo; grind
  rw [undo, left, right, h, ← Semiring.mul_assoc _ eta, Semiring.mul_assoc inverse B eta, undo] at spread
  simpa only [Semiring.mul_one, Semiring.one_mul] using spread.symm

end Paper
