"""When revision stops by itself."""

MOST, LEAST = 56, 9  # rounds without a clear gain
LONG = 96  # rounds, after which it is less patient: late gains are small
CLEAR_GAIN = 0.003  # as a share of the objective
SURPRISE = 0.08  # a gain over the starts that shows them to have been poor
FULL_ROUND = 3  # calls for each part; to a search that experience shortens, fewer count for less
MOST_EMPTY = 6  # rounds in a row in which nothing was worth a call

Rank = tuple[float, float, float]  # of a design: its violation, its relaxed steps and its score


class Patience:
    """It lasts the longer, the more the starts are doubted; in full once they prove poor."""

    def __init__(self, record: Rank, doubt: float) -> None:
        self.first = self.mark = record
        self.doubt, self.rounds, self.idle, self.empty = doubt, 0, 0.0, 0

    @property
    def lasts(self) -> bool:
        allowed = min(self.doubt * MOST, MOST if self.rounds < LONG else 2 * LEAST)
        return self.idle < max(LEAST, allowed) and self.empty < MOST_EMPTY

    def count(self, record: Rank, scale: float, calls: float) -> None:
        """Take in a round of so many calls for each part, and the best rank after it."""
        self.rounds += 1
        self.idle += min(1.0, calls / FULL_ROUND) if self.doubt < 1 else calls > 0
        self.empty = 0 if calls else self.empty + 1
        if _beats(record, self.mark, CLEAR_GAIN * scale):
            self.idle, self.mark = 0, record
        if strained(self.first):
            self.first = record
        stuck = strained(record) and self.idle >= LEAST
        if stuck or _beats(record, self.first, SURPRISE * scale):
            self.doubt = 1.0


def strained(rank: Rank) -> bool:
    return any(rank[:2])


def _beats(rank: Rank, earlier: Rank, margin: float) -> bool:
    violation, steps, score = earlier
    if violation:
        return rank[0] < 0.97 * violation
    return rank[1:] < (steps, score - margin)
