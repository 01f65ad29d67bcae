/-! Q-tables. -/

/-- The largest of n + 1 numbers. -/
def largest : {n : Nat} → (Fin (n + 1) → K) → K
  | 0, f => f 0
  | _ + 1, f => max (f 0) (largest fun i => f i.succ)

/-- One entry for each of the `states + 1` states and `actions + 1` actions. -/
abbrev Table (states actions : Nat) (α : Type) := Fin (states + 1) → Fin (actions + 1) → α

/-- ‖Q − Q'‖∞. -/
def gap {states actions : Nat} (Q Q' : Table states actions K) : K :=
  largest fun s => largest fun a => abs (Q s a - Q' s a)
