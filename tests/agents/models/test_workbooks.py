"""Real workbooks, calculated in this process: their library takes seconds to load."""

import pytest
from inline_model import inline_model
from openpyxl import Workbook
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula
from team_files import make_team, refusal

from lteam.agents.models.adapters.failures import FailedCall

TEAM = """
    [parameters]
    width = { range = [0, 9] }
    depths = { range = [0, 9], count = 3 }
    steel = { catalog = "steels.csv" }
    [agents.a]
    workbook = "cost.xlsx"
"""


def agent(folder, cells, table=""):
    book = Workbook()
    sheet, prices = book.active, book.create_sheet("Prices")
    sheet.title = "Jo's sheet"
    prices.append(["mild", 2])
    prices.append(["stainless", 7])
    given = {"A1": 1, "A2": 1, "A3": 1, "A4": 1, "A5": "mild", "A6": 1, "A7": 1.2345e-14}
    for place, value in (given | cells).items():
        sheet[place] = value
    places = {"Width": "A1", "Depths": "A2:A4", "Steel": "A5", "steel_density": "A6"}
    for name, place in (places | {"Cost": "B1", "Areas": "C2:C4"}).items():
        book.defined_names[name] = DefinedName(name, attr_text=f"'Jo''s sheet'!{place}")
    book.defined_names["margin"] = DefinedName("margin", attr_text="1+0.5")
    sheet.defined_names["tiny"] = DefinedName("tiny", attr_text="'Jo''s sheet'!$A$7")
    book.save(folder / "cost.xlsx")
    steels = {"steels.csv": "name,Density\nmild,7.8\nstainless,8\nwood,1"}
    return make_team(folder, TEAM + table, steels).agents["a"]


def test_a_workbook_is_calculated_from_its_named_cells(tmp_path):
    cells = {f"C{row}": f"=width/A{row}" for row in (2, 3, 4)} | {
        "B1": "=SUM(Depths)*VLOOKUP(Steel,Prices!A:B,2,FALSE)*steel_density*margin+tiny*1E14",
        "F9": "=NOSUCH(A1)",  # no result rests on it
    }
    spec = agent(tmp_path, cells, "limits.areas = { max = 9 }")
    model = inline_model(spec)
    call = model((6.0, 1.0, 2.0, 3.0, "stainless"))
    assert (call.cost, *call.readings) == pytest.approx((6 * 7 * 8 * 1.5 + 1.2345, 6, 3, 2))
    assert model((6.0, 1.0, 0.0, 3.0, "mild")).error == "Jo's sheet!C3 is #DIV/0!"
    assert model((6.0, 1.0, 2.0, 3.0, "wood")).error == "Jo's sheet!B1 is #N/A"


def test_long_tables_of_constants_may_overlap_each_other_and_the_inputs(tmp_path):
    cells = {f"E{row}": row for row in range(1, 61)} | {"E3": None, "F1": "=E1*2", "G5": "#N/A"}
    cells |= {"H1": ArrayFormula("H1:H2", "=E1:E2*width")}
    terms = "SUM(E1:E60)+SUM(E5:E59)+E7+SUM(E1:F60)+SUM(A1:A60)+COUNTBLANK(E1:E60)+SUM(H1:H60)"
    cells["B1"] = f"={terms}+IFERROR(SUM(G1:G60),1000)"
    call = inline_model(agent(tmp_path, cells))((6.0, 1.0, 2.0, 3.0, "mild"))
    assert call.cost == pytest.approx(1827 + 1760 + 7 + 1829 + 19.8 + 1 + 18 + 1000)


@pytest.mark.parametrize(
    ("formula", "why"),
    [
        ("=IFERROR(_xlfn.NOSUCH(A1),0)", "uses the function NOSUCH"),
        ('=INDIRECT("A"&A1)', "uses the function INDIRECT"),
        ("=SUM(E1:Z9000)", "refers to E1:Z9000, which has more than 100,000 cells"),
        ("=[1]Sheet1!A1", r"refers to \[1\]Sheet1!A1"),
    ],
)
def test_what_the_library_cannot_calculate_is_refused_by_cell(tmp_path, formula, why):
    spec = agent(tmp_path, {"B1": "=D5+1", "D5": formula})
    with pytest.raises(FailedCall, match=f"Jo's sheet!D5 {why}"):
        inline_model(spec)


def test_a_circular_reference_is_refused(tmp_path):
    with pytest.raises(FailedCall, match="B1 depends on a circular reference"):
        inline_model(agent(tmp_path, {"B1": "=D5+width", "D5": "=B1/2"}))


def test_a_cell_with_a_formula_is_not_an_input(tmp_path):
    error = refusal(agent, tmp_path, {"A1": "=A2", "B1": "=A1"}, 'inputs = ["width"]')
    assert "does not take 'width'. It computes that." in error
