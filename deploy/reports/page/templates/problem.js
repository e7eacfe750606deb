// The chosen problem: its design first, and then how the team came to it.

function drawProblem(result, detail, here) {
  const { sheets = [], choices = [], front, board = [], goals = [], given, said } = detail;
  const named = result.key === here.problem && sheets[here.design];
  const place = named ? here.design : 0;
  const sheet = sheets[place];
  const name = nameOf(result, sheet);
  const width = byId("heading").clientWidth;
  const linkTo = (design) => link({ problem: result.key, design });
  const status = sheet?.eased ? "eased" : result.status;
  document.title = `${name}: ${summary.name}`;

  const renamed = paint(
    "heading",
    [name, status, given, said, sheet?.score, place && linkTo(0)],
    () => [
      html(
        "div",
        { class: "bar title" },
        html("h2", {}, name, " ", tag(status)),
        sheet?.score && html("b", { class: "score" }, sheet.score),
        html("button", { onclick: () => print(), "data-key": "print" }, "Print"),
      ),
      given && html("p", { class: "given" }, given),
      place > 0
        ? html(
            "p",
            { class: "screen" },
            html("a", { href: linkTo(0) }, `Back to the result, ${sheets[0].score}`),
          )
        : said.map(block),
    ],
  );
  paint("board", [board], () => halves(board.map(block)));
  const listed = (title, one) => [html("h3", {}, title), choicesTable(result, one, sheets, place)];
  paint("choices", [result.key, choices, front, here, width], () => [
    front &&
      columns(width, [
        (room) => [html("h3", {}, front.choices.title), frontPlot(front, linkTo, place, room)],
        () => listed("Its points", front.choices),
      ]),
    choices.length > 0 &&
      html(
        "div",
        { class: "pair" },
        choices.map((one) => html("div", {}, listed(one.title, one))),
      ),
  ]);
  const redrawn = paint("sheet", [name, status, sheet, goals], () => [
    sheet && designSheet(sheet, name, status),
    goals.map(block),
  ]);
  if (renamed || redrawn) drawPaper();
  const plotted = (one) => (room) => [html("h3", {}, one.name), seriesPlot(one, room)];
  paint("series", [sheet?.series, width], () => columns(width, (sheet?.series ?? []).map(plotted)));
  const { curve, events, left_out } = detail;
  paint("search", [curve, events, left_out, width], () => search(detail, width));
  byId("words").hidden = !detail.objective;
}

const nameOf = (result, sheet) => [result.name, sheet?.name].filter(Boolean).join(", ");

// Side by side if there is room. Each is a function of the width that it gets.
function columns(width, contents) {
  const two = width >= 860 && contents.length > 1;
  const room = two ? Math.floor((width - 32) / 2) : width;
  return html(
    "div",
    { class: two && "two" },
    contents.map((draw) => html("div", {}, draw(room))),
  );
}

// Each heading with what follows it.
const halves = (elements) =>
  html(
    "div",
    { class: "columns" },
    d3.range(0, elements.length, 2).map((n) => html("div", {}, elements.slice(n, n + 2))),
  );

function choicesTable(result, { table: content, sheets: places, note: said }, sheets, chosen) {
  const open = (n) => go({ problem: result.key, design: places[n] });
  const rows = content.rows.map(([first, ...rest], n) => [
    [tick(result, places[n], nameOf(result, sheets[places[n]])), first],
    ...rest,
  ]);
  const ofRow = (n) => ({
    tabindex: 0,
    "data-key": `${content.header[0]} ${n}`,
    "aria-current": places[n] === chosen,
    onclick: () => open(n),
    onkeydown: ({ key, target, currentTarget }) =>
      void (key === "Enter" && target === currentTarget && open(n)),
  });
  return [table({ ...content, rows }, { kind: "choosable", ofRow }), note(said)];
}
