// What is printed: a copy of the chosen problem alone, laid out to fit one sheet.

const PAPER_HEIGHT = 920; // pixels within the margins of both A4 and Letter
// Points, and whether the two tables stand side by side.
const LAYOUTS = [
  [9.5],
  [8.5],
  [7.5],
  [7.5, true],
  [7],
  [7, true],
  [6.5],
  [6.5, true],
  [6],
  [6, true],
];
const SEVERAL_SHEETS = [8];
const ON_SCREEN = ".screen, .bar button, .short, .whole button, .meter, [data-within]";

function drawPaper() {
  const paper = byId("paper");
  const copies = ["heading", "sheet"].flatMap((id) => [...byId(id).cloneNode(true).children]);
  paper.replaceChildren(html("p", { class: "team" }, summary.name), ...copies);
  paper.querySelectorAll(ON_SCREEN).forEach((element) => element.remove());
  const fits = ([size, beside = false]) => {
    paper.style.fontSize = `${size}pt`;
    paper.classList.toggle("beside", beside);
    return paper.offsetHeight <= PAPER_HEIGHT && paper.scrollWidth <= paper.offsetWidth;
  };
  paper.classList.add("measured");
  [...LAYOUTS, SEVERAL_SHEETS].find(fits);
  paper.classList.remove("measured");
}
