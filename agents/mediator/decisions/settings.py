"""The thresholds of the searches behind a shortlist. docs/decisions.md has the method."""

# Times the patience of a search from a trusted start. At 0 there is only a descent from each start
RUNNER_UP_PATIENCE, PRICE_PATIENCE, END_PATIENCE, POINT_PATIENCE = 1.0, 1.0, 2.0, 0.0
KNOWN_STARTS = 3  # of the designs that were met on the way, so many start a search
MOST_SEARCHES = 2  # for each runner-up

# Fronts. Distances are shares of the front's extent, and gains are shares of its hypervolume.
REFERENCE = 0.1  # how far beyond the worst of both ends the hypervolume reaches
END_BONUS = 0.003  # what an end counts for, beyond its hypervolume
LEAST_GAIN = 1e-3  # that is worth another search
GRID = 200  # places at which the curve between known points is considered
END_SLACK = 1e-3  # what the far end gives up, so that it can be made cheap
JUST_BELOW = 1e-4  # a cap that rules out one point, and next to nothing else
STEP_SHARE = 0.25  # a gap of which this much has proved empty is taken for one step of a stair
SAME = 1e-5  # relative: values that are this close make no trade-off
MOST_CAPS = 4  # for each point
FIRST_SHARE, END_SHARE = 0.35, 0.5  # of `max_calls`, by when each end must have been found
