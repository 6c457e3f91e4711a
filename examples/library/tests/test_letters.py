import unittest
from datetime import date

from library.letters import reminder
from library.loans import Loan

EMMA = Loan("Emma", due=date(2024, 4, 1))
DRACULA = Loan("Dracula", due=date(2024, 4, 3))


class ReminderTests(unittest.TestCase):
    def test_on_time(self):
        self.assertEqual(reminder([EMMA], date(2024, 4, 1)), "You owe $0.00.")

    def test_late(self):
        self.assertEqual(reminder([EMMA], date(2024, 4, 3)), "You owe $0.50.")

    def test_two_books(self):
        self.assertEqual(reminder([EMMA, DRACULA], date(2024, 4, 5)), "You owe $1.50.")

    def test_weekends_are_free(self):
        self.assertEqual(reminder([EMMA], date(2024, 4, 9)), "You owe $1.50.")
