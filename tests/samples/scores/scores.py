def longest_streak(scores: list[int], passing: int) -> int:
    """The length of the longest run of scores at or above the passing mark.

    >>> longest_streak([70, 80, 40, 90], 50)
    2
    >>> longest_streak([55, 50, 65, 20, 70], 50)
    3
    >>> longest_streak([10, 49], 50)
    0
    """
    best = streak = 0
    for score in scores:
        if score > passing:
            streak += 1
            best = max(best, streak)
        else:
            streak = 0
    return best
