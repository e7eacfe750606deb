"""What the manager has learned of roles, as tables for a terminal."""

from collections.abc import Mapping, Sequence

from lteam.deploy.reports.blocks import Block, Heading, Table
from lteam.orgmanager.leads import LeadTable
from lteam.orgmanager.learning import Learning
from lteam.protocol.search.advice import Rating
from lteam.protocol.search.negotiation import best_role, worth

LEGEND = (
    "A situation's digits: whether bounds were exchanged in the last 4 cycles; whether quality "
    "thresholds dropped in the last 2; and the phase, which is 1 before any exchange, 2 after it, "
    "and 3 once a design meets all limits. A dash: the part has not played in that situation."
)

Organization = dict[str, dict[str, str]]  # each part's role in each situation


def role_blocks(learning: Learning) -> list[Block]:
    return _rating_blocks(learning.roles.ratings()) + _lead_blocks(learning.experience.leads)


def _lead_blocks(leads: LeadTable) -> list[Block]:
    figures = ("gains in 100 calls", "turns")
    rows = [
        (kind, t.situation, t.part, t.method, f"{100 * t.rate:.1f}", f"{t.turns:,.0f}")
        for kind, t in leads.best()
    ]
    if not rows:
        return []
    return [
        Heading("Who leads revisions best, and how"),
        Table(("requirements", "situation", "leader", "method", *figures), rows, figures),
    ]


def _rating_blocks(ratings: Sequence[Rating]) -> list[Block]:
    if not ratings:
        return ["No roles of negotiation have been rated yet."]
    return [
        Heading("The role that each part prefers, by situation"),
        organization_table(organization(ratings)),
        LEGEND,
        Heading("Ratings: worth is utility times probability, plus potential"),
        _figures(ratings),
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
