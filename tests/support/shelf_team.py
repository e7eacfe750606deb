"""A team with soft limits and six designs, whose best can be worked out by hand."""

from memory_team import MemoryTeam
from team_files import make_team

SHELF = """
    [requirements]
    load = { range = [1, 500], default = 50 }
    [parameters]
    board = { catalog = "boards.csv" }
    bracket = { choices = ["wire", "cast"] }
    [agents.board]
    model = "models.py:board"
    outputs = ["mass"]
    limits.sag = { max = 1, relax = [1.5, 2] }
    [agents.bracket]
    model = "models.py:bracket"
    limits.use = { max = 1, relax = [1.2] }
"""
SHELF_FILES = {
    "boards.csv": "id,stiffness,mass,price\npine,30,2,5\noak,60,4,12\nsteel,100,9,30\n",
    "models.py": """
        def board(board, load):
            return dict(cost=board["price"], mass=board["mass"], sag=load / board["stiffness"])

        def bracket(bracket, load, mass):
            strength, price = {"wire": (50, 1), "cast": (170, 8)}[bracket]
            return dict(cost=price, use=(load + mass) / strength)
    """,
}


def shelf(folder, toml=SHELF):
    return MemoryTeam(make_team(folder, toml, SHELF_FILES))
