$field : ¬ ∀
$hypotheses,
$conclusion

  intro printed
  have ⟨law, _⟩ := coin (K := K) (p := 1) (by grind) (by grind)
  have ⟨Q, Q', before, after⟩ := q_attained (K := K) (eta := 3 / 2) (gamma := 1 / 2) (by grind) (by grind)
  have inside : (1 : K) / (1 - 1 / 2) = 2 := by clear printed; grind
  have bound := (printed (3 / 2) (1 / 2) (by clear printed; grind) (by clear printed; grind) law (fun _ _ _ => 0) (fun _ _ _ => 0)).1 Q Q'
  rw [law.const, before] at bound
  have wrong := le_of_eq_of_le after.symm bound
  have := le_abs (1 - 3 / 2 : K)
  clear printed bound after; grind
