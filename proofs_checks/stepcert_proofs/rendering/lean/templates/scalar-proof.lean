  have signs := certified (K := K) (.of $values) (hypotheses := certificate.hypotheses) (arguments := certificate.arguments)
    (positive := $positive) (nonnegative := $nonnegative) (by decide +kernel) $holds
  exact $lemma
