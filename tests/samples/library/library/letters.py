from datetime import date

from .loans import Loan


def reminder(loans: list[Loan], today: date) -> str:
    cents = sum(loan.fine(today) for loan in loans)
    return f"You owe ${cents / 100:.2f}."
