"""What the manager has learned of roles, as tables for a terminal."""

from lteam.deploy.reports.terminal import print_table
from lteam.orgmanager.learning import Learning


def show_roles(learning: Learning) -> None:
    figures = ("utility", "probability", "cost", "potential")
    rows = [
        (r.part, r.situation, r.role, *(f"{getattr(r, n):.3f}" for n in figures), str(r.visits))
        for r in learning.roles.ratings()
    ]
    header = ("part", "situation", "role", *figures, "visits")
    print_table(header, rows, right=header[3:])
