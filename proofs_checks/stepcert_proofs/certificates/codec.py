"""Proofs of signs as JSON. Stored files depend on every name here, so each is written out."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from stepcert_proofs.kernel import proofs
from stepcert_proofs.kernel.context import Implication
from stepcert_proofs.kernel.polynomials import Poly
from stepcert_proofs.kernel.proofs import Argument, Arguments, Proof
from stepcert_proofs.language.exact import Point, evaluate, tidy
from stepcert_proofs.language.parsing import parse_value

_NUMBER = re.compile(r"[0-9]+(/[1-9][0-9]*)?")
_POWER = re.compile(r"(\w+)(?:\^([0-9]{1,3}))?")


def written_proof(proof: Proof) -> dict[str, Any]:
    match proof:
        case proofs.Known(poly):
            return {"rule": "known", "poly": str(poly)}
        case proofs.Constant(poly):
            return {"rule": "constant", "poly": str(poly)}
        case proofs.Square(base):
            return {"rule": "square", "base": str(base)}
        case proofs.Sum(terms):
            return {"rule": "sum", "terms": list(map(written_proof, terms))}
        case proofs.Product(factors):
            return {"rule": "product", "factors": list(map(written_proof, factors))}
        case proofs.Quotient(poly, multiplier, multiple):
            parts = {"multiplier": written_proof(multiplier), "multiple": written_proof(multiple)}
            return {"rule": "quotient", "poly": str(poly), **parts}
        case proofs.Cases(on, nonnegative, negative):
            parts = {"nonnegative": written_proof(nonnegative), "negative": written_proof(negative)}
            return {"rule": "cases", "on": str(on), **parts}
        case proofs.Absurd(poly, falsehood):
            return {"rule": "absurd", "poly": str(poly), "falsehood": written_proof(falsehood)}


def written_argument(argument: Argument) -> dict[str, Any]:
    match argument:
        case proofs.Lemma(proof, then):
            return {"rule": "lemma", "proof": written_proof(proof), "then": written_argument(then)}
        case proofs.Split(on, nonnegative, negative):
            parts = {"nonnegative": written_argument(nonnegative), "negative": written_argument(negative)}
            return {"rule": "split", "on": str(on), **parts}
        case proofs.Contradiction(falsehood):
            return {"rule": "contradiction", "falsehood": written_proof(falsehood)}
        case proofs.Conclusions(shown):
            return {"rule": "conclusions", "proofs": list(map(written_proof, shown))}


def _some[Item](read: Callable[[Any], Item], data: Any) -> tuple[Item, ...]:
    if not data:
        raise ValueError("an empty list")
    return tuple(map(read, data))


class Reader:
    """Reads proofs about the variables of one ring."""

    def __init__(self, ring: fmpq_mpoly_ctx) -> None:
        self.ring = ring

    def arguments(self, data: Any) -> tuple[Argument, ...]:
        return _some(self.argument, data)

    def argument(self, data: Any) -> Argument:
        match data["rule"]:
            case "lemma":
                return proofs.Lemma(self.proof(data["proof"]), self.argument(data["then"]))
            case "split":
                sides = self.argument(data["nonnegative"]), self.argument(data["negative"])
                return proofs.Split(self.poly(data["on"]), *sides)
            case "contradiction":
                return proofs.Contradiction(self.proof(data["falsehood"]))
            case "conclusions":
                return proofs.Conclusions(tuple(map(self.proof, data["proofs"])))
        raise ValueError(f"no argument is called {data['rule']!r}")

    def proof(self, data: Any) -> Proof:
        match data["rule"]:
            case "known":
                return proofs.Known(self.poly(data["poly"]))
            case "constant":
                return proofs.Constant(self.poly(data["poly"]))
            case "square":
                return proofs.Square(self.poly(data["base"]))
            case "sum":
                return proofs.Sum(_some(self.proof, data["terms"]))
            case "product":
                return proofs.Product(_some(self.proof, data["factors"]))
            case "quotient":
                parts = self.proof(data["multiplier"]), self.proof(data["multiple"])
                return proofs.Quotient(self.poly(data["poly"]), *parts)
            case "cases":
                sides = self.proof(data["nonnegative"]), self.proof(data["negative"])
                return proofs.Cases(self.poly(data["on"]), *sides)
            case "absurd":
                return proofs.Absurd(self.poly(data["poly"]), self.proof(data["falsehood"]))
        raise ValueError(f"no proof is called {data['rule']!r}")

    def poly(self, written: str) -> Poly:
        """A sum of monomials, as FLINT prints it."""
        terms: dict[tuple[int, ...], fmpq] = {}
        for term in written.replace(" - ", " + -").split(" + "):
            coefficient, exponents = fmpq(-1 if term.startswith("-") else 1), [0] * self.ring.nvars()
            for factor in term.removeprefix("-").split("*"):
                if _NUMBER.fullmatch(factor):
                    coefficient *= fmpq(factor)
                elif power := _POWER.fullmatch(factor):
                    exponents[self.ring.names().index(power[1])] += int(power[2] or 1)
                else:
                    raise ValueError(f"{factor!r} is not a number or a power")
            terms[tuple(exponents)] = terms.get(tuple(exponents), fmpq(0)) + coefficient
        return self.ring.from_dict(terms)


def written_arguments(arguments: Arguments) -> list[dict[str, Any]]:
    return list(map(written_argument, arguments))


def read_arguments(implication: Implication, data: Any) -> Arguments:
    return Reader(implication.ratios().ring).arguments(data)


def written_defined(defined: Sequence[Arguments]) -> list[Any]:
    return list(map(written_arguments, defined))


def read_defined(implications: Sequence[Implication], data: Any) -> tuple[Arguments, ...]:
    """A list that is too short is left for the checker to refuse."""
    return tuple(read_arguments(implications[i], arguments) for i, arguments in enumerate(data))


def written_point(point: Point) -> dict[str, str]:
    return {name: str(tidy(value)) for name, value in point.items()}


def read_point(data: Any) -> Point:
    return {name: evaluate(parse_value(text, (), "witness"), {}) for name, text in data.items()}
