    {V Ω : Type} [InnerSpace K V]
    $parameters
    $batch
    (law : Law K Ω) (sample : Ω → V → V) (gradient : V → V)
    (unbiased : Unbiased law sample gradient)
    (loss : Curvature m L gradient)
    (samples : $samples)

    let update (grad : V → V) : $space → $space := fun $first => $update
    let distance : $space → $space → K := fun $first $second => $distance
    let draw := $draw
    let step := fun ξ => update ($grad)
    Separates distance ∧
    $bound
    (∀ u v, 𝔼[ξ ∼ draw, distance (step ξ u) (step ξ v)] ≤ rate * distance u v) ∧
    ∀ (t : Nat) u v, 𝔼[ξs ∼ draw.draws t, distance (run step u ξs) (run step v ξs)] ≤ rate ^ t * distance u v
