"""What the manager has learned of roles, as tables."""

from collections.abc import Mapping, Sequence

from lteam.deploy.reports.text.blocks import Block, Heading, Table
from lteam.deploy.reports.text.formatting import percent
from lteam.orgmanager.learning import Learning
from lteam.protocol.search.advice import Rating, Situation
from lteam.protocol.search.negotiation import best_role, worth

TURNS = (
    "In a turn, one part leads: it initiates a new design or revises a good one, and the team "
    "follows. A turn pays off if it ends with a better design. Parts whose turns pay off most "
    "often for their calls are listed first, and get more turns in later problems."
)
TURN_COLUMNS = (
    "Role: whether the part began a new design (initiate) or changed a good one (revise). "
    "Turns: how many it has led so. Paid off: the share of them that ended with a better design. "
    "Mean gain: how much better, as a share of the objective. Calls a turn: by all parts together."
)
RATING_COLUMNS = (
    "Worth: what the part goes by in picking a role. "
    "Utility: how good the finished designs were, where 10 is the problem's best. Probability: the "
    "share of designs that were finished. Potential: the share whose conflict told the team of a "
    "new bound. Calls: what the role takes. Visits: how often it was played."
)
SITUATIONS: dict[Situation, str] = {
    "seeking": "Before any design is acceptable",
    "new": "Improving a design, on a problem unlike those solved before",
    "familiar": "Improving a design, on a problem much like one solved before",
}
LEGEND = (
    "A situation's digits: whether bounds were exchanged in the last 4 cycles; whether quality "
    "thresholds dropped in the last 2; and the phase, which is 1 before any exchange, 2 after it, "
    "and 3 once a design meets all limits. A dash: the part has not played in that situation."
)

Organization = dict[str, dict[str, str]]  # each part's role in each situation


def role_blocks(learning: Learning) -> list[Block]:
    ratings = learning.roles.ratings()
    turns = [rating for rating in ratings if rating.situation in SITUATIONS]
    negotiated = [rating for rating in ratings if rating not in turns]
    return _turn_blocks(turns) + _rating_blocks(negotiated) or ["No roles have been rated yet."]


def _turn_blocks(ratings: Sequence[Rating]) -> list[Block]:
    blocks: list[Block] = [TURNS, TURN_COLUMNS] if ratings else []
    for situation, title in SITUATIONS.items():
        if own := [rating for rating in ratings if rating.situation == situation]:
            blocks += [Heading(title), _turn_table(own, improving=situation != "seeking")]
    return blocks


def _turn_table(ratings: Sequence[Rating], improving: bool) -> Table:
    """The first acceptable design improves on none, so such a gain has no size."""
    figures = ("turns", "paid off", *["mean gain"] * improving, "calls a turn")
    rows = [
        (
            r.part,
            r.role,
            f"{r.visits:,}",
            f"{r.probability:.0%}",
            *[percent(r.utility / 100) if r.probability else "-"] * improving,
            f"{r.cost:,.0f}",
        )
        for r in sorted(ratings, key=lambda r: -r.probability / (r.cost + 1))
    ]
    return Table(("part", "role", *figures), rows, figures)


def _rating_blocks(ratings: Sequence[Rating]) -> list[Block]:
    if not ratings:
        return []
    return [
        Heading("The role that each part prefers, by situation"),
        organization_table(organization(ratings)),
        LEGEND,
        Heading("Ratings: worth is utility times probability, plus potential"),
        _figures(ratings),
        RATING_COLUMNS,
    ]


def organization(ratings: Sequence[Rating], potential: bool = True) -> Organization:
    grouped: dict[str, dict[str, list[Rating]]] = {}
    for rating in ratings:
        grouped.setdefault(rating.part, {}).setdefault(rating.situation, []).append(rating)
    return {
        part: {situation: best_role(rivals, potential) for situation, rivals in own.items()}
        for part, own in grouped.items()
    }


def organization_table(roles: Mapping[str, Mapping[str, str]]) -> Table:
    situations = {situation for own in roles.values() for situation in own}
    in_order = sorted(situations, key=lambda situation: (situation[-1], situation))
    rows = [(part, *(own.get(s, "-") for s in in_order)) for part, own in roles.items()]
    return Table(("part", *in_order), rows)


def _figures(ratings: Sequence[Rating]) -> Table:
    figures = ("worth", "utility", "probability", "potential", "calls", "visits")
    rows = [
        (
            r.part,
            r.situation,
            r.role,
            *(f"{x:.2f}" for x in (worth(r, True), r.utility, r.probability, r.potential)),
            f"{r.cost:,.0f}",
            f"{r.visits:,}",
        )
        for r in ratings
    ]
    return Table(("part", "situation", "role", *figures), rows, figures)
