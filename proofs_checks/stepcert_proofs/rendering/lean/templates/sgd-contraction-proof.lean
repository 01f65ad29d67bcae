  intro update distance
  have describes : (Method.of $numbers : Method K).Describes (fun $first => vector $states) update distance := by
    clear samples
    refine ⟨symmetric_comm _, fun grad $first image same probe => ?_, fun $first $second => ?_, fun $first $second => ?_⟩
    · simp only [update]; write_out at same ⊢
      try simp (disch := (intro; (try expand); grind)) only [same]
      clear same; (try expand); grind
    · simp only [distance]; write_out; expand; (try simp only [dot_comm]); grind
    · write_out; grind
  have proved := $theorem (.of $values) (.of $terms) $scalars certificate.hypotheses certificate.arguments
    $holds (Nat.le_of_ble_eq_true rfl) loss
    ((Spread.$spread (law := law) (gradient := gradient) samples).$draws)
    (.of_values describes) $rate (by decide +kernel)
  exact proved
