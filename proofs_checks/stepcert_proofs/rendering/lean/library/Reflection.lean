/-! From a certificate about the terms of a method to the theorem about its values. -/
section Reflection

variable {values : Values K}

def Matrix.value (values : Values K) (D : Matrix Term) : Matrix K := fun i j => (D i j).value values

theorem value_sum (n) (f : Nat → Term) : (sum n f).value values = sum n fun i => (f i).value values := by
  induction n generalizing f with
  | zero => rfl
  | succ n ih => exact congrArg (_ + ·) (ih _)

theorem value_pair (n) (D G : Matrix Term) : (pair n D G).value values = pair n (D.value values) (G.value values) := by
  simp only [pair, value_sum]; rfl

theorem value_alternate (term : Nat → List Nat → Term) (before after) :
    (alternate term before after).value values = alternate (fun j others => (term j others).value values) before after := by
  induction after generalizing before with
  | nil => rfl
  | cons j after ih => exact congrArg (_ - ·) (ih _)

theorem value_minor (D : Matrix Term) (rows columns) :
    (minor D rows columns).value values = minor (D.value values) rows columns := by
  induction rows generalizing columns with
  | nil => rfl
  | cons i rows ih => simp only [minor, value_alternate, ← ih]; rfl

theorem value_principalMinors (n) (D : Matrix Term) :
    (principalMinors n D).map (Term.value values) = principalMinors n (D.value values) := by
  simp only [principalMinors, List.map_map, Function.comp_def, value_minor]

theorem value_leadingMinors (n) (D : Matrix Term) :
    (leadingMinors n D).map (Term.value values) = leadingMinors n (D.value values) := by
  simp only [leadingMinors, List.map_map, Function.comp_def, value_minor]

def Method.value (values : Values K) (M : Method Term) : Method K :=
  ⟨M.n, M.A.value values, fun i => (M.b i).value values, fun i => (M.c i).value values, M.P.value values⟩

theorem value_slack (M : Method Term) (low L batch rate h : Term) : (M.slack low L batch rate h).value values =
    (M.value values).slack (low.value values) (L.value values) (batch.value values) (rate.value values) (h.value values) := by
  funext k l
  show _ - (pair _ _ _ : Term).value values - (pair _ _ _ : Term).value values / _ * _ * _ = _
  rw [value_pair, value_pair]; rfl

theorem value_vector (entries : List Term) (i) : (vector entries i).value values = vector (entries.map (Term.value values)) i := by
  simp only [vector, List.getD_eq_getElem?_getD, List.getElem?_map]; cases entries[i]? <;> rfl

theorem value_matrix (rows : List (List Term)) (i j) :
    (matrix rows i j).value values = matrix (rows.map (·.map (Term.value values))) i j := by
  simp only [matrix, value_vector, List.getD_eq_getElem?_getD, List.getElem?_map]; cases rows[i]? <;> rfl

theorem Method.Describes.of_values {A b c P} {part : State → Nat → V} {update distance}
    (h : (Method.of (A.map (·.map (Term.value values))) (b.map (Term.value values)) (c.map (Term.value values))
      (P.map (·.map (Term.value values)))).Describes part update distance) :
    ((Method.of A b c P).value values).Describes part update distance := by
  unfold Method.value Matrix.value
  simp only [Method.of, symmetric, value_vector, value_matrix, List.length_map] at h ⊢
  exact h

section
variable (values : Values K) (M : Method Term) (low m L batch : Term) (hypotheses : Condition) (arguments : List Argument)
  {law : Law K Ω} {sample : Ω → V → V} {gradient : V → V} {part : State → Nat → V}
  {update : (V → V) → State → State} {distance : State → State → K}
  (holds : hypotheses.Holds values) (small : M.n ≤ 4) (curvature : Curvature (m.value values) (L.value values) gradient)
  (samples : Samples law sample gradient (low.value values) (L.value values) (batch.value values))
  (h : (M.value values).Describes part update distance)
include holds small curvature samples h

theorem certified_at_rate (rate : Term) (accepted : accepts hypotheses (leadingMinors M.n M.P)
    (principalMinors M.n (M.slack low L batch rate m) ++ principalMinors M.n (M.slack low L batch rate L)) arguments = true) :
    Separates distance ∧ Contracts law (fun ξ => update (sample ξ)) distance (rate.value values) := by
  have signs := certified values accepted holds
  simp only [List.map_append, value_leadingMinors, value_principalMinors, value_slack] at signs
  exact contraction_at_rate h small samples.unbiased curvature samples.spread samples.some signs.1 signs.2

theorem certified_at_some_rate (accepted : accepts hypotheses (leadingMinors M.n M.P ++
    (leadingMinors M.n (M.slack low L batch 1 m) ++ leadingMinors M.n (M.slack low L batch 1 L))) [] arguments = true) :
    Separates distance ∧ ∃ rate, 0 ≤ rate ∧ rate < 1 ∧ Contracts law (fun ξ => update (sample ξ)) distance rate := by
  have signs := (certified values accepted holds).1
  simp only [List.map_append, value_leadingMinors, value_slack] at signs
  have signs := List.forall_mem_append.1 signs
  exact contraction_at_some_rate h small samples.unbiased curvature samples.spread samples.some signs.1 signs.2
end

end Reflection
