    {Ω : Type} {states actions : Nat}
    $parameters
    (law : Law K Ω) (reward : Ω → Table states actions K) (next : Ω → Table states actions (Fin (states + 1)))

    let step (ξ : Ω) (Q : Table states actions K) : Table states actions K :=
      fun s a => $update
    $bound
    (∀ Q Q', 𝔼[ξ ∼ law, gap (step ξ Q) (step ξ Q')] ≤ rate * gap Q Q') ∧
    ∀ (t : Nat) Q Q', 𝔼[ξs ∼ law.draws t, gap (run step Q ξs) (run step Q' ξs)] ≤ rate ^ t * gap Q Q'
