set_option hygiene false in notation "𝔼[" ξ " ∼ " law ", " value "]" => Law.mean law fun ξ => value
set_option hygiene false in notation "⟪" x ", " y "⟫" => InnerSpace.dot x y
set_option hygiene false in infixr:73 " ⬝ " => InnerSpace.scale
