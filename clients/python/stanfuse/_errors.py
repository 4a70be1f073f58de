"""What the package raises."""


class StanError(ValueError):
    """A program, its data or a value was refused, or a run failed."""


class StanWarning(UserWarning):
    """A warning about a program, or advice about a run."""
