    {V Ω : Type} [InnerSpace K V]
    $parameters
    (dimension : ∃ n : Nat, d = n ∧ HasDimension V n)
    (law : Law K Ω) (sample : Ω → V → V) (gradient : V → V) (optimum : V)
    (unbiased : Unbiased law sample gradient)
    (loss : Curvature m L gradient)
    (stationary : gradient optimum = 0)
    (noise : ∀ x, ∃ r, 0 ≤ r ∧ r ^ 2 = norm2 (x - optimum) ∧
      CovarianceAtMost law (fun ξ => sample ξ x - gradient x) ($noise))

    let step (ξ : Ω) (x : V) : V := $update
    $bound
    (∀ x, 𝔼[ξ ∼ law, norm2 (step ξ x - optimum)] ≤ rate * norm2 (x - optimum) + offset) ∧
    ∀ (t : Nat) x, 𝔼[ξs ∼ law.draws t, norm2 (run step x ξs - optimum)] ≤
      rate ^ t * norm2 (x - optimum) + offset * sum t fun k => rate ^ k
