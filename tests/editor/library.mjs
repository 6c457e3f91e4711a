// A small project whose red test is three files away from its bug.
export const LIBRARY = {
  "library/pyproject.toml": "",
  "library/fines.py": `def fine(days_late):
    daily = 20
    cents = days_late + daily
    return cents
`,
  "library/loans.py": `from fines import fine


def charge(loan):
    days_late = loan["kept"] - loan["allowed"]
    if days_late <= 0:
        return 0
    return fine(days_late)
`,
  "library/accounts.py": `from loans import charge


def balance(loans):
    owed = 0
    for loan in loans:
        owed += charge(loan)
    return owed
`,
  "library/test_accounts.py": `import unittest

from accounts import balance


class BalanceTest(unittest.TestCase):
    def test_on_time(self):
        self.assertEqual(balance([{"kept": 9, "allowed": 14}]), 0)

    def test_late(self):
        loans = [{"kept": 17, "allowed": 14}, {"kept": 28, "allowed": 21}]
        self.assertEqual(balance(loans), 200)
`,
};

/** Writes the project, and opens its tests. */
export async function openLibrary(window) {
  for (const [name, text] of Object.entries(LIBRARY)) window.write(name, text);
  await window.edit("library/test_accounts.py", LIBRARY["library/test_accounts.py"]);
}
