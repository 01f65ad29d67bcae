"""The errors that stepcert raises on purpose. Each message names the cause and the mend."""


class InputError(ValueError):
    """An argument, expression or file cannot be used as given."""


class UnstableStepError(ValueError):
    """The step size is too long for second moments to stay bounded."""

    def __init__(self, message: str, max_step: float) -> None:
        super().__init__(message, max_step)
        self.max_step = max_step

    def __str__(self) -> str:
        return str(self.args[0])
