/-! Minibatches. -/

def total (sample : Ω → V → V) (x : V) : List Ω → V
  | [] => 0
  | ξ :: ξs => sample ξ x + total sample x ξs

/-- The mean of the sample gradients of a batch of draws. -/
def average (size : Nat) (sample : Ω → V → V) (ξs : List Ω) (x : V) : V := (1 / (size : K)) ⬝ total sample x ξs
