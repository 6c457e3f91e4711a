from dataclasses import dataclass
from datetime import date

from .days import working_days

CENTS_A_DAY = 25


@dataclass
class Loan:
    title: str
    due: date

    def fine(self, today: date) -> int:
        return working_days(self.due, today) * CENTS_A_DAY
