open Lean.Grind Std
set_option linter.all false
set_option autoImplicit false
set_option maxRecDepth 100000
attribute [local instance] Semiring.natCast
noncomputable section
