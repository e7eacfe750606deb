"""Every threshold of the search, with its default. docs/search.md has the equations.

Distances are along axes, on which a range is about 1 long. Gains are shares of the score.
"""

LARGEST = 1e100  # numbers are cut off here, so that their squares stay finite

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
REFUSAL = 1e29  # and one beyond this is never the usual, however many calls give it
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
MANY_INPUTS, LARGE_SHAPES = 40, (
    (0, 0.01, 0,   1e-8, 1,    0),
    (1, 0.01, 0,   1e-8, 1,    0),
)
# fmt: on
TAIL = 0.01  # the variance of all beyond the fourth order, at the reach of a shape that has one
UNMODELLED = 1e-5  # the variance of such terms in any shape, at a distance of 1
KERNEL_FLOOR = 1e-10  # added to a kernel's diagonal, as a share of it

# Sparse curvature
SPARSE_PASSES = 4
SPARSE_SPARE = 2  # calls beyond those that the slopes take, before it is sought
SPARSE_BEND = 1e-6  # nor is it where curvature is smaller than this beside the slopes
LEAST_VARIANCE, LEAST_REST = 1e-3, 0.03  # shares of the prior that second and higher orders keep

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

ANDERSON_DEPTH = 10  # earlier sweeps that speed up the next, in closing the loops of a given design
ROUNDED_GAP = 1e-3  # of its range: a gap that may be rounding alone

# Noisy results, as the tolerances of loops and equalities show them
MOST_SCATTER = 0.005  # a wider tolerance is taken for a wish, and not for noise
NOISE_IN_TOLERANCE = 1 / 3
SCATTERS = 4.0  # a descent ends when its radius is under so many tolerances

# The failure boundary
BOUNDARY_CALLS = 4  # on each side, for each coefficient of the plane
NEAR_PENALTY, FAR_PENALTY = 100.0, 2.0  # of a call on the wrong side

# Regions where a model hangs
LEAST_HANGS = 2  # before any is presumed
STRAY_HANG = 0.05  # the chance of a hang that a rule does not explain
MIXED_RULES, MIXED_RULE_PRIOR = 600, 0.3  # those on several features, and their weight in all
SURE_HANG, SAFE_HANG = 0.85, 0.2  # the chance at which one is presumed, and under which not feared
HANG_RESOLUTION = 0.0015  # the share of a value to which the edge of a region is sought
LEAST_HANG_SIZE = 0.02  # of a value, as a share of its range
LEAST_HANG_REACH = 0.15  # of a rule beyond its deepest hang, since a region may have a far side
HANGS_NEARER = 0.5  # than any successful call, two hangs must be to speak for a point with no rule
FEW_HANGS, RANDOM_HANGS = 5, 0.06  # timeouts, and more for each success, before an edge blurs
MOST_HANG_DOUBLINGS = 6  # of `HANG_RESOLUTION`: one for every two further timeouts
HANG_REGIONS = 3  # of one model, each with rules of its own

# Probes
PROBE_DISTANCE = 0.02  # at most
PROBE_SHARE = 0.1  # of the reach of the step that it serves
PROBE_STAKE = 0.3  # the share of a predicted reduction that a slope must put in doubt
STAKE_VARIABLES = 12  # among more, each slope answers only for its share of the reduction
TIGHT_WEIGHT = 0.1  # stands for the multiplier of a constraint that may turn out to bind

# The step
PENALTY = 1e3  # for missing a constraint, against a score with a slope of 1
LOOSE_DAMPING = 1e-5  # only keeps values from moving for no reason
TIGHT_DAMPING = 10.0  # of a step that is only to meet the constraints
SQP_ITERATIONS = 8
LINE_SEARCH = (0, 1, 0.5, 0.25, 0.1, 0.03, 0.005)  # shares of a move
SHORT_MOVE = 0.1  # a move this share of the step is taken whole
SETTLED_MOVE, STUCK_MOVE = 0.03, 1e-4  # shares of the step that end it: feasible, and not
SQP_VIOLATION = 1e-4  # constraints count as met at this times the squared step
LEAST_CURVATURE = 1e-6
CURVATURE_SHARE = 0.05  # what curvature counts for beside slope, in scaling a constraint
MULTIPLIER_MARGIN = 1.5  # a merit function weighs each constraint by this times its multiplier
LEAST_SQP_WEIGHT, LEAST_MERIT_WEIGHT = 1e-3, 0.1
HUGE = 1e12  # in a programme, it shows a model read far beyond what it can tell
SIZES_EACH_SIDE = 2  # of a relaxed step, that rounding chooses among
MILP_NODES = 200  # unlike a limit on time, it gives the same answer on every run

# The trust region
COLD_RADIUS, WARM_RADIUS = 0.3, 0.2  # at first, from a random start and from a good design
SIZES_RADIUS = 0.5  # of a first descent that must reach other sizes
RESTART_RADIUS = 0.8  # of a later random start, which has the earlier calls to go by
LEAST_RADIUS = 1e-7
LEAST_BENT_STEP = 1e-3  # a shorter step cannot go wrong by the bends of the model
LOW_RATIO, POOR_RATIO, HIGH_RATIO = 0.1, 0.3, 0.6  # reduction ratios that shrink, probe and grow
SHRINK, SHRINK_ON_FAILURE, GROW = 0.5, 0.7, 2.0
MOST_SHRINK, MOST_SHRINK_ON_FAILURE = 0.1, 0.5  # a short step counts as this share of the radius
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
LEAST_RESERVE = 1e-7  # on each constraint

# Looking for deeper basins in the team model
LOOKS, LOOK_VARIABLES, LOOK_RADIUS = 2, 4, 20.0
LOOK_GAIN = 0.02  # left, when the model is good enough to show other basins
DEEPER = 0.05  # what another basin must promise to save
LOOK_CAUTION = 0.1  # the share of the expected error that counts against it

# Discrete moves
MOVE_PATIENCE = 6  # moves in a row that may gain nothing
MOVE_RADIUS = 0.3  # of the first; each miss halves it
MOST_OPTIMISM = 3.0  # caps the multipliers by which the constraints' errors may help a move

# Multistart
SAME_SCORE = 0.005  # within which two scores count as one optimum
SAME_BASIN = 0.05  # two designs that are no further apart lie in one basin
FAMILIAR = 0.3  # the most doubt under which starts from experience are trusted
REDRAWS = 10  # new starts for one descent, while the models fail at them
MOST_IN_ROUND = 12  # descents in one round, at most
ROUND_SHARE = 0.5  # a round has this many descents for each one before it
LEAST_STARTS = 12
MANY_VARIABLES = 40  # beyond which the starts, and the patience, fall in proportion
SMALL_START_EVERY = 4  # where a range may be generous, one start in so many is nearer to zero
SMALL_START_DECADES = 7  # and by up to so many factors of ten
FIRST_START_SHARE = 0.5  # the middle of each range, in which the first start lies
TRUSTED_CHECKS = 3  # descents that check a trusted start
UNSEEN_SHARE = 0.05  # of starts, that may lead to optima that were never found
START_PATIENCE = 33  # descents that may gain nothing, where nearly each ends somewhere else
KEPT_SHARE = 0.6  # of the best design's values, in a start near it

# Earlier calls
MOST_SAMPLES, MOST_RECALLED = 3000, 1500  # that a part's surrogate draws on, and that it passes on
JOIN_PAIRS, JOIN_KEPT = 50_000, 3000  # the cheapest partial designs that are tried, and kept
SAMPLE_TURNS = 2  # that show how many calls a turn takes
KNOWN_DESIGNS = 3  # of those that are given or pieced together, so many are followed up

# Sparing calls
USUAL_EXPENSE = 1e-3  # seconds, where none is given
DEAR = 10.0  # a model is dear at this times the cheapest's expense, unless dwarfed by as much
DEAR_STAKE, CHEAP_STAKE = 3.0, 0.3  # times the doubt that is worth a probe, where some are dear
DEAR_TURNS, DEAR_STARTS = 0.6, 0.35  # times the patience there: over tables, and over numbers
INFORMED = 100  # earlier calls of a part, on average, from which its predictions are relied on
INFORMED_RUGGED = 2.0  # the most factor on patience there
SCREENED, ALIKE_SCREENED = 40, 0.8  # candidates, and the share of their changes that two may share
SCREEN_ROUNDS = (12, 6, 3)  # those that are kept, as their continuous values are moved to suit
SCREEN_RESERVE = 1e-3  # that those values leave on a constraint
SCREENED_BATCH, SCREENED_GAIN = 1, 1.5e-3  # how many are then called, and for what expected gain

# Soft limits
MOST_RELAXATIONS = 48  # sets of them that are tried; their number explodes with the soft limits

# Features of catalogue rows and other inputs
ZERO_SHIFT = 0.3  # of its mean: what lifts a column that reaches zero onto a logarithmic scale
LEAST_OUTPUT_UNIT = 0.1  # in logarithms, however little a received output has varied
MOST_COLUMNS = 64  # of one catalogue, that its surrogate goes by
FINEST_SIGNED = 1e4  # the most ratio of sizes in a signed column whose inverse counts too
WIDEST_RATIO = 8.0  # in logarithms: a plain or inverse feature grows no further
GRID = (-2, -1.2, -0.7, -0.4, -0.2, -0.1, -0.02, 0, 0.02, 0.1, 0.2, 0.4, 0.7, 1.2, 2)  # of a range
NEAR_STEPS = 4  # a table also lists this many steps of a range on each side
MODEST_MOVE = 0.2

# The Gaussian processes
LEAST_CALLS, INPUT_CALLS, MOST_CALLS = 40, 5, 160  # in a fit: at least, for each input, at most
NEWEST_CALLS, NEWEST_NEARER = 12, 0.3  # so many of the newest count as this much nearer
NEAREST_SHARE = 0.4  # of a fit's calls. The rest are spread out
SPREAD_CORE = 0.3  # the squared distance within which those are taken evenly
OTHER_PLACE = 0.1  # how far rows that are alike lie apart, in spreading them
FIRST_UPDATES = 8  # of the hyperparameters, in a first fit to earlier calls
OTHER_ROW = 0.2  # the distance to any other row, however alike
SLACK = 1.0  # a limit is not fitted while its least margin is this many times their spread
MOST_LIMITS = 10  # of one part, that are fitted at once
# Hyperparameters are logarithms: of the factors for inputs, for titles and for terms, then of the
# smooth kernel, the rough one, that of products, the noise of far calls and that of all.
HYPER_RANGE = (-26.0, 8.0)
IDENTITY_WEIGHT, KERNEL_PRIORS = -4.0, (-2.0, -5.0, -6.0, -6.0, -14.0)
GUESSED_SCALE_PRIOR = 8.0  # the evidence that a pole at no natural zero needs
PRIOR_PRECISIONS, LEARNING_RATES = (0.015, 0.01, 0.03, 0.015), (0.5, 0.5, 0.5, 1.0)
RELEVANCE_POWER, LENGTH_SCALE, KINK_WIDTH, JITTER = 0.75, 1.8, 0.01, 1e-11
EARLY_FITS, EARLY_UPDATES = 5, 4  # the first fits update the hyperparameters this many times
CHALLENGE_EVERY = 6  # fits, between two on a response's less likely scale
CAUTION = 1.3  # on every deviation, since the hyperparameters are themselves uncertain
MIXED_POINTS = 16  # at which a table is compared with its surrogate

# Rules
MOST_CLASSES = 24  # distinct cells, in a column that a rule may name
RULE_EVIDENCE = 4  # distinct failures that a rule on numbers must explain
RULE_MISS = 0.5  # the violation that a broken rule counts as

# Expected improvement
DRAWS, TAILS = 48, 0.5  # samples of the errors, and the spread of their sizes in logarithms
PLAUSIBLE = 2.5  # deviations of optimism
SHORTLIST = 60  # candidates that are sampled, at least
MOST_SCORE_ERROR, MOST_SAVING = 0.2, 0.6  # that one step is credited with
ANY_MISS, NO_MISS = 0.003, 1e-4  # what missing a limit at all adds to a merit, and from where
LEAST_GAIN = 4e-4  # expected, for a candidate to be called
SECOND_DOUBT = 3.0  # times the deviations, if no candidate has that
RUNNER_UP = 0.2  # the share of the best candidate's gain that another needs
CHANGE_PENALTY = 2e-5  # keeps choices from changing for no reason
CALL_CHANGES = 5  # any candidate pays for so many more

# An agent's own search
GENERATIONS, CHILDREN, PARENTS = 3, 120, 24
FEW_INPUTS = 12  # among more, tables find better combinations than mutations do
ANY_GAIN = 1e3  # the merit to beat, where the present point is barred
OWN_BATCH = 2  # calls for each fit
EXTEND_TRIES, LEAVE_TRIES, REVISE_TRIES = 2, 1, 12  # fits in one task, at most
REVISE_PATIENCE = 3
BARRED_SHARE, BARRED_REACH = 0.5, 0.4  # of a catalogue's rows and along a range: given up at most
OTHER_KIND, MOST_KINDS = 0.6, 8  # how often all rows of its kind are, in a column with so few
LEAST_RELEVANCE = 0.02  # of any column, when a kind is picked
KIND_GAP = 0.2  # in logarithms, between the numbers of two kinds
MIXED = 0.2  # from here on a table is too poor a guide, and its part is asked to revise
REVISE_CREDIT = 3  # fruitless revisions that a part may make at first, and for each good one

# The joint step over tables
BATCH, ALIKE = 3, 0.6  # candidates in a step, and the share of their changes that two may share
ALL_OPTIONS, LEAST_OPTIONS = 600, 32  # that are combined: of all variables, and of each
SHORTLIST_DRAWS, SHORTLIST_WEIGHTS = 8, (-3, 1)  # of weights that rank those; in logarithms
CHAIN_WORK, CHAINS = 180, (12, 36)  # tabu search has this over the variables, within these ends
SPARE_STEPS, CHAIN_STEPS = 5, (18, 50)  # a chain takes so many more steps than there are variables
MOST_TENURE = 4
CHAIN_CAUTIONS, CHAIN_NOISE = (-0.7, 0.9), 0.45  # in deviations
CHAIN_WEIGHTS = (-2.0, 1.0)  # of the constraints at first, in logarithms beside the penalty
CHAIN_SLACK = 0.6  # the share of their reach that continuous values are counted on for, at most
LEAST_TRUSTED, EFFECT_RISK = 0.25, 0.2  # the share of options in the narrowest trust region
TIGHT = 0.1  # a margin under which a limit may bind
FIRM = 4.0  # times the penalty, where a limit is meant to hold
ADMM_ITERATIONS, ADMM_RHO, ADMM_RELAXATION, ADMM_ERROR = 60, 3.0, 0.6, 1e-3
LEAST_SLOPE, SLOPE_STEP, RECOURSE_DAMPING = 0.05, 1e-3, 2e-3
RESERVE = 0.7  # the deviations that continuous values leave on a constraint
MOST_RECOURSE_RESERVE = 0.035
POLISH_ITERATIONS = 2  # linear programmes that set a candidate's continuous values
MENDING_REACH = 5.0  # times the move that a miss seems to need
UNMENDED = 0.02  # the share of a miss that counts until it has really been mended
SUSPECT = 1.0  # a part is heard first if a margin is under this many deviations
VAGUE = 0.5  # or if the deviation of its score is this share of the whole change
DROP_PENALTY = 0.5  # a trial is dropped if it cannot gain even at this share of the penalty
SWAP_DOUBT, SWAP_BATCH = 0.1, 12  # added to a swap's deviations, as a share of its effects
ZERO_BOUND_UNIT = 5.0  # times its usual size: the unit of a margin to zero
LOOP_SCALE = 0.1  # of its range: the least unit of a loop's gap
LEAST_SCALE = 0.02  # of the usual score, where the best is near zero

# Descents over discrete choices
FIRST_PENALTY, LEAST_PENALTY, MOST_PENALTY = 1.0, 0.05, 30.0  # of a unit of violation
MOST_FIRST_PENALTY = 10.0  # that a descent passes on to the next
PENALTY_RISE, PENALTY_FALL, PENALTY_EVERY = 1.7, 0.7, 4
STEP_RADIUS, WIDE_RADIUS = 0.4, 1.0  # of the continuous values
CLEAR_GAIN, NEAR_MISS = 1e-3, 0.02
DESCENT_PATIENCE, TURN_PATIENCE, BEHIND_PATIENCE = 6, 3, 2  # misses: first, later, when behind
SLIGHT_MISS, RISE_CREDIT = 0.35, 0.7  # what a near success and a rise in the penalty count as
CLEAR_MENDING = 0.07  # the share of a violation that a step must remove, to be no miss
FIRST_STEPS, HOPE = 2, 4.0  # after so many, it must be within this many expected gains of the best
FEW_VARIABLES = 16  # with more, a descent that is behind gets more hope and patience
POLISH_REACH = 3.0  # times its largest gain so far: how far behind a continuous descent begins

# Turns
EFFORTS = {"quick": 0.3, "normal": 1.0, "thorough": 5.0}  # times the patience
FIRST_SHARES, FIRST_DRAWS = (0.6, 1.0), 3  # of the way through each domain, and then at random
FAILING_DRAWS = 100  # more, while the models fail at all of them
LEAST_TURNS, TURNS_PER_VARIABLE, MOST_TURNS = 8, 0.5, 24  # in a row without a gain
LATE_GAIN = 0.3  # more for each turn before the last gain
TRUSTED_TURNS, SEEKING = 0.25, 2.0  # times as many: from a trusted start, and with no design yet
SEEKING_FRESH = 4.0  # times their usual share, for new designs while none is acceptable
REVISE_EVERY = 4  # of the first starts over numbers, one in so many revises the best design
MANY_SIZES = 2.0  # discrete choices for each continuous one, beyond which tables lead
FINE_STEPS = 200  # a range with more steps is polished as if it were continuous
TURN_GAIN = 3e-3  # the least that counts
RIVAL, RIVAL_TURN = 0.05, 0.7  # an optimum this near the best makes its turn count as so much
FULL_TURN, LEAST_TURN = 60, 0.45  # a turn with fewer calls counts for less, down to this share
LOST = 0.18  # a descent from a new design that ends this far behind shows a rugged problem
RUGGED, MOST_RUGGED = 0.6, 4.0  # what each adds to the factor on patience, and its limit
FEW_DESIGNS = 32  # so few are all tried before the search ends
FEW_BITS, RUGGED_BITS = 8, 3  # in log2 of the combinations: past so few, each so many allow 1 more
CONFIRMING_TURN = 3.0  # what one counts as that ends at the best design again
INITIATE_SHARE = 0.15  # of the turns
BEST_BASE, BASE_DECAY = 0.6, 0.5  # revisions start from the best design, or one so many ranks down
PERTURBED_VARIABLES = 8  # one more value may be given up at once for each so many
TOGETHER, CHEAPER = 0.7, 0.7  # how often, among many, those are alike; and are then pushed down
PERTURBATION_TRIES = 4  # rounds of proposals after that, while the models fail at all of them
PERTURBATIONS = 2  # that the mediator adds to a part's own
PERTURBATION_TARGET = 0.1  # the merit that those aim under
LEAST_IMPORTANCE, IMPORTANCE_POWER = 0.002, 0.3  # flatten how much more one variable matters
CATALOG_IMPORTANCE = 1.5  # times as much, since a catalogue's rows differ in many ways
FAR_MISS = 2.0  # a violation, at which a variable's importance is halved
MOST_EXPLORED = 5  # values of one variable that are avoided, because earlier turns led there
PRIOR_TURNS, PRIOR_CHANCE = 10, 0.1  # an unrated role counts as so many turns that gained so often
GOOD_RATE = 1.5  # times the usual gain for each call: a role with less loses turns
RARE_GAIN = 0.05  # below this chance, it does so whatever is usual
LEAST_TRUST = 0.1  # the share of its turns that any role keeps
