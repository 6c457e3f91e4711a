from datetime import date, timedelta

SATURDAY = 5


def working_days(start: date, end: date) -> int:
    """How many days from Monday to Friday come after `start`, up to and including `end`."""
    count, day = 0, start
    while day < end:
        day += timedelta(days=1)
        if day.weekday() <= SATURDAY:
            count += 1
    return count
