set_option hygiene false in notation "𝔼[" ξ " ∼ " law ", " value "]" => Law.mean law fun ξ => value
set_option hygiene false in notation "⟪" x ", " y "⟫" => InnerSpace.dot x y
set_option hygiene false in infixr:73 " ⬝ " => InnerSpace.scale
set_option hygiene false in notation "E[" ω " ∼ " law ", " value "]" => Expectation.mean law fun ω => value
set_option hygiene false in notation "Eᵥ[" ω " ∼ " law ", " value "]" => Expectation.vector law fun ω => value
