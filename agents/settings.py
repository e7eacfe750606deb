"""Every threshold of the search, with its default. docs/continuous.md has the equations.

Distances are along axes, on which a range is about 1 long. Gains are shares of the score.
"""

# Axes
WIDEST_UNIT = 2.5  # in logarithms: models bend within a factor of 12, however wide their range
POLE_GAP = 1e-12  # how near to its pole a logarithmic scale reaches
FEW_SIZES = 100  # up to here, a random start takes every size equally often
TINY_END = 1e-4  # a lower end below this share of the upper one stands for zero
AXIS_REACH = 30.0  # a plain axis spans at most this many times the value, or its natural length
SCORE_LENGTH_SHARE = 0.01  # a natural length is at least this share of what the score gives it
LEAST_LENGTH = 1e-12  # and at least this share of the range
POWER_TESTS = 2  # the first few models of a descent are also fitted in logarithms
POWER_LAW = 1e-3  # the most roughness, beside its slope, of a response that counts as one
ROUND_EXPONENT = 1e-4  # so does one whose exponents are all this near to multiples of a half
RESCALE = 10.0  # an axis that changes by this factor needs a new probe and a new model
TOWARD_ZERO = 0.01  # what one step leaves of a value, where a model fails at zero
SAME_OFFSET, SAME_OFFSET_SHARE = 2e-8, 1e-6  # a move this short, or this share of a step, is none

# Local models
FIT_CALLS = ((5, 9), (2, 60))  # a fit takes the nearest calls: the least of `a * inputs + b`
WILD = 1e8  # a response this many times the usual is a model's way of refusing, as with 1e30
OWN_CURVATURE = 3.0  # how much likelier an input is to bend a response alone than with another
POLE_PRIORS = (0.0, 0.1, 0.2)  # the evidence that each of a response's three usual scales needs
# A margin such as `strength - stress` has its pole at a value that no one declared. These are
# the distances beyond the values seen, as shares of their spread, at which it is looked for.
POLE_GUESSES = (1e-3, 0.01, 0.05, 0.2, 0.6, 2.0)
GUESSED_POLE_PRIOR = 4.0  # the evidence that such a pole needs
PLAIN_PRIOR = 0.01  # breaks the tie between a polynomial and a power law
FLAT = 1e-10  # curvature this small beside the slopes is not posted
# The shapes that a response may have. `plain` takes inputs as they are and not in logarithms;
# `mixing` is how far they interact; `kinks` and `noise` are relative to the curvature, which
# itself changes over a distance of `reach`; `prior` is the evidence that the shape needs.
# fmt: off
SHAPES = (
    # plain, mixing, kinks, noise, reach, prior
    (0, 1,    0,   1e-8, 1,    0),    # a power law, nearly
    (1, 1,    0,   1e-8, 1,    0),    # a polynomial
    (1, 1e-4, 0,   1e-8, 1,    0.5),  # a sum with one term for each input
    (1, 1,    0,   1e-8, 0.15, 1),    # smooth, but only nearby like a polynomial
    (0, 1,    0.3, 1e-8, 1,    0.5),  # pieced together, by `max` or from a table
    (0, 1,    0,   3e-3, 1,    0.5),  # solved to a loose tolerance
)
# Among more than `MANY_INPUTS`, calls are too few to show how inputs interact, and fits are dear.
MANY_INPUTS, SPARSE_SHAPES = 40, (
    (0, 0.01, 0,   1e-8, 1,    0),
    (1, 0.01, 0,   1e-8, 1,    0),
)
# fmt: on
TAIL = 0.01  # the variance of all beyond the fourth order, at the reach of a shape that has one

# Rounded results
ROUNDED_DIGITS = 8  # a result that never has more was rounded
COARSE_DIGITS = 5  # with no more, a probe that leaves it unchanged shows no independence
FEWEST_DIGITS = 3  # a result with fewer is a count or a price, and nearly exact
ROUNDED_SHAPES = 3  # the first few shapes are also tried with each of these levels of noise
NOISE_LEVELS = (1e-4, 1e-3, 1e-2, 1e-1)
NOISE_STOP = 0.5  # a predicted reduction under this share of the noise is not worth a step
NOISY_PROBE, LONGEST_PROBE = 2.0, 0.15  # a probe goes this many roots of the noise, up to so far
SWEEPS = 5  # of substitution, to close a loop
SWEEP_GROWTH = 1.5  # they end once the gap has grown by this factor
SWEEP_GAP = 30.0  # they begin within this many times the noise

# The failure boundary
BOUNDARY_CALLS = 4  # on each side, for each coefficient of the plane
NEAR_PRICE, FAR_PRICE = 100.0, 2.0  # of a call on the wrong side

# Probes
PROBE_DISTANCE = 0.02  # at most
PROBE_SHARE = 0.1  # of the reach of the step that it serves
PROBE_STAKE = 0.3  # the share of a predicted reduction that a slope must put in doubt
STAKE_VARIABLES = 12  # among more, each slope answers only for its share of the reduction
TIGHT_ROW_WEIGHT = 0.1  # stands for the multiplier of a row that may turn out to bind

# The step
PENALTY = 1e3  # for missing a row, against a score with a slope of 1
LOOSE_DAMPING = 1e-5  # only keeps values from moving for no reason
TIGHT_DAMPING = 10.0  # of a step that is only to meet the rows
SQP_ITERATIONS = 8
LINE_SEARCH = (0, 1, 0.5, 0.25, 0.1, 0.03, 0.005)  # shares of a move
SHORT_MOVE = 0.1  # a move this share of the step is taken whole
SETTLED_MOVE, STUCK_MOVE = 0.03, 1e-4  # shares of the step that end it, with rows met and not
SQP_VIOLATION = 1e-4  # rows count as met at this times the squared step
LEAST_CURVATURE = 1e-6
CURVATURE_SHARE = 0.05  # what curvature counts for beside slope, in scaling a row
MULTIPLIER_MARGIN = 1.5  # a merit function weighs each row by this times its multiplier
LEAST_SQP_WEIGHT, LEAST_MERIT_WEIGHT = 1e-3, 0.1
HUGE = 1e12  # in a programme, it shows a model read far beyond what it can tell
SIZES_EACH_SIDE = 2  # of a relaxed step, that rounding chooses among
MILP_NODES = 200  # unlike a limit on time, it gives the same answer on every run

# The trust region
COLD_RADIUS, WARM_RADIUS = 0.5, 0.2  # at first, from a random start and from a good design
LEAST_RADIUS = 1e-7
LEAST_BENT_STEP = 1e-3  # a shorter step cannot go wrong by the bends of the model
LOW_RATIO, POOR_RATIO, HIGH_RATIO = 0.1, 0.3, 0.6  # reduction ratios that shrink, probe and grow
SHRINK, SHRINK_ON_FAILURE, GROW = 0.5, 0.7, 2.0
MOST_SHRINK, MOST_SHRINK_ON_FAILURE = 0.1, 0.5  # a short step counts as this share of the radius
REPROBED_GROWTH = 1.0  # of the radius, once probes have mended the slopes of a poor step
MOST_RADIUS = 1.5
RETRY_RADIUS = 0.1  # a descent ends only if no gain shows within this either
INTERIOR = 0.9  # a step shorter than this share of the radius is not held back by it
STEPS, STEPS_PER_VARIABLE = 60, 5  # of one descent, at most
ROUGH_TOLERANCE, FINE_TOLERANCE = 1e-3, 1e-5  # the gain that a descent, and the last, may leave
LEAST_SIZE = 1e-3  # of a score, as a share of its slope
NO_VIOLATION = 1e-6
LEFT_BY_SQP = 0.1  # times the squared step: violation that is not for want of a way
LEAST_MENDING = 0.01  # the share of the violation that a step must remove
CLOSE_GAIN = 0.004  # left, when it is time to have an acceptable design in hand
MOST_RESERVE = 0.003  # what a step may give up in order to be acceptable
RESERVE_OVERRUN = 3.0  # a reserve that costs this many times its budget is dropped
RESERVE_SHARE = 0.3  # the same, as a share of its gain on the best design
LEAST_RESERVE = 1e-7  # on each row

# Looking for deeper valleys in the team model
LOOKS, LOOK_VARIABLES, LOOK_RADIUS = 2, 4, 20.0
LOOK_GAIN = 0.02  # left, when the model is good enough to show other valleys
DEEPER = 0.05  # what another valley must promise to save
LOOK_CAUTION = 0.1  # the share of the expected error that counts against it

# Discrete moves
MOVE_PATIENCE = 6  # moves in a row that may gain nothing
MOVE_RADIUS = 0.3  # of the first; each miss halves it
MOST_LUCK = 3.0  # caps the multipliers by which the rows' errors may help a move

# Multistart
SAME_SCORE = 0.005  # within which two scores count as one optimum
SAME_VALLEY = 0.05  # two designs that are no further apart lie in one valley
FAMILIAR = 0.3  # the most doubt under which starts from experience are trusted
REDRAWS = 10  # new starts for one descent, while the models fail at them
ABREAST = 12  # descents in one round, at most
ROUND_SHARE = 0.5  # a round has this many descents for each one before it
LEAST_STARTS = 12
MANY_VARIABLES = 40  # beyond which the starts, and the patience, fall in proportion
SMALL_START_EVERY = 4  # one start in so many is drawn nearer to zero
SMALL_START_DECADES = 7  # and by up to so many factors of ten
FIRST_START_SHARE = 1.0  # the middle of each range, in which the first start lies
TRUSTED_CHECKS = 3  # descents that check a trusted start
UNSEEN_SHARE = 0.05  # of starts, that may lead to optima that were never found
START_PATIENCE = 33  # descents that may gain nothing, where nearly each ends somewhere else
KEPT_SHARE = 0.6  # of the best design's values, in a start near it

# Soft limits
MOST_ALLOWANCES = 48  # that are tried, since their number explodes with the soft limits
