/- $title

Check this file with `lean FILE`. It needs Lean $version and nothing else. Lean must print no error, and
list no axioms but $axioms.

Read the theorem and the definitions after it. Lean checks the rest. Since Lean reads downwards,
the theorem is only quoted at the top, and takes effect at the end, where `proved_by` is handed its proof. -/

$notation
set_option hygiene false in macro "proved_by" proof:term : command => `(

theorem claim $statement

:= $$proof)

$settings
/-! # Definitions -/

$definitions
/-! # Lemmas, which are the same for every claim of this family -/

$lemmas
/-! # The certificate -/

$preparation
proved_by by
$proof
#print axioms claim
