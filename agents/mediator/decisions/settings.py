"""The thresholds of the searches behind a shortlist. docs/decisions.md has the method."""

# Times the patience of a search from a trusted start.
RUNNER_UP_PATIENCE, PRICE_PATIENCE, END_PATIENCE, CHECK_PATIENCE = 1.0, 1.0, 2.0, 1.0
KNOWN_STARTS = 3  # of the designs that were met on the way, so many start a runner-up's search
MOST_CLOSED = 3  # of the cheaper designs that a search has left with only their loops open
MOST_SEARCHES = 2  # for each runner-up
LIST_GROWTH = 0.3  # by this share, the runners-up grow from known designs between two searches

# Fronts. Distances are shares of the front's extent, and gains are shares of its hypervolume.
REFERENCE = 0.1  # how far beyond the worst of both ends the hypervolume reaches
END_BONUS = 0.003  # what an end counts for, beyond its hypervolume
LEAST_GAIN = 1e-3  # that is worth another search
GRID = 200  # places at which the curve between known points is considered
END_SLACK = 1e-3  # what the far end gives up, so that it can be made cheap
JUST_BELOW = 1e-4  # a cap that rules out one point, and next to nothing else
FLAT, STEP = 0.1, 0.25  # with so much proved empty, a gap begins flat; and may be a single step
SAME = 1e-5  # relative: values that are this close make no trade-off
SECANT = 0.1  # on each side of a cap, over which the front's slope is taken; also the least unit
SHIFT = 3.0  # a measure's zero is moved if it is this many times too near or too far
MET_SHARE = 0.5  # of the front, that the search for the best design is taken to have met
INFORMED = 40  # calls of a part, on average, from which its predictions are relied on
CAP_PENALTY = 2.0  # of missing a cap, beside the front's slope there
CHECKS = 2  # longer searches that may gain nothing
LEAST_SEARCHES, POINT_SEARCHES = 10, 6  # at most: so many, and so many more for each point
END_SHARES = 0.35, 0.5  # of `max_calls`, by when the search for each end gives way to the next
