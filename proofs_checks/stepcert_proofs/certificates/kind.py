"""What a file must know of each kind of certificate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from stepcert_proofs.language.lemma.claim import AnyClaim
from stepcert_proofs.rendering import Line


class Certified(Protocol):
    @property
    def claim(self) -> AnyClaim: ...


@dataclass(frozen=True)
class Kind[Certificate: Certified]:
    name: str  # stored files depend on it
    holder: type[Certificate]
    write: Callable[[Certificate], dict[str, Any]]
    read: Callable[[Any], Certificate]  # may raise whatever a damaged entry makes it raise
    check: Callable[[Certificate], None]  # the kernel's; it raises InvalidCertificateError
    statement: Callable[[Certificate], list[Line]]  # all that the check establishes
