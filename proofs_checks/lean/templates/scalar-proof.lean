  have signs := certified (K := K) (.of $values) (hypotheses := $name.hypotheses) (arguments := $name.arguments)
    (positive := $positive) (nonnegative := $nonnegative) (by decide +kernel) $holds
  exact $lemma
