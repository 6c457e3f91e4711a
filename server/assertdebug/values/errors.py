"""The one error that users see."""


class RunError(Exception):
    """The run could not be made. Front ends show it with no traceback."""

    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(cause, next_step)
        self.cause = cause
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.cause} {self.next_step}"
