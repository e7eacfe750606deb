// The chosen problem: its design first, and then how the team came to it.

function drawProblem(result, detail, here) {
  const { sheets = [], choices = [], front, board = [], goals = [] } = detail;
  const place =
    result.key === (here.problem ?? result.key) && sheets[here.design] ? here.design : 0;
  const sheet = sheets[place];
  const name = [result.name, sheet?.name].filter(Boolean).join(", ");
  const width = byId("heading").clientWidth;
  document.title = `${name}: ${summary.name}`;

  const renamed = paint(
    "heading",
    [name, result.status, detail.given, detail.said, sheet?.score, !sheet],
    () => [
      html(
        "div",
        { class: "bar title" },
        html("h2", {}, name, " ", tag(result.status)),
        sheet?.score && html("b", { class: "score" }, sheet.score),
        html("button", { onclick: () => print(), "data-key": "print" }, "Print"),
      ),
      detail.given && html("p", { class: "given" }, detail.given),
      html("div", { class: place > 0 && "screen" }, detail.said.map(block)),
    ],
  );
  paint("board", [board], () => halves(board.map(block)));
  paint("choices", [result.key, choices, front, place, here, width], () => [
    front &&
      columns(width, [
        (room) => [
          html("h3", {}, front.choices.title),
          frontPlot(front, (design) => link({ problem: result.key, design }), place, room),
        ],
        () => [html("h3", {}, "Its points"), choicesTable(result, front.choices, sheets, place)],
      ]),
    choices.map((one) => [html("h3", {}, one.title), choicesTable(result, one, sheets, place)]),
  ]);
  const redrawn = paint("sheet", [name, result.status, sheet, goals], () => [
    sheet && designSheet(sheet, name, result.status),
    goals.map(block),
  ]);
  if (renamed || redrawn) drawPaper();
  paint("series", [sheet?.series, width], () =>
    columns(
      width,
      (sheet?.series ?? []).map((one) => (room) => [
        html("h3", {}, one.name),
        seriesPlot(one, room),
      ]),
    ),
  );
  const { curve, events, left_out } = detail;
  paint("search", [curve, events, left_out, width], () => search(detail, width));
  byId("words").hidden = !detail.objective;
}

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
    [tick(result, places[n], sheets[places[n]].name || result.name), first],
    ...rest,
  ]);
  const ofRow = (n) => ({
    tabindex: 0,
    "data-key": `${content.header[0]} ${n}`,
    "aria-current":
      (places[n] === chosen && content.header[0] !== "limit") ||
      (places[n] === chosen && chosen > 0),
    onclick: () => open(n),
    onkeydown: ({ key, target, currentTarget }) =>
      void (key === "Enter" && target === currentTarget && open(n)),
  });
  return [table({ ...content, rows }, { kind: "choosable", ofRow }), note(said)];
}

function designSheet({ name: which, findings, parts, margins, cases }, name, status) {
  const heading =
    status === "running"
      ? "The best design so far"
      : status === "solved"
        ? "The design"
        : "The nearest design";
  return [
    html(
      "div",
      { class: "findings" },
      which && html("p", { class: "screen" }, html("b", {}, `Shown below: ${which}.`)),
      findings.map(block),
    ),
    html(
      "div",
      { class: "pair" },
      html(
        "div",
        {},
        html("h3", { class: "screen" }, heading),
        table(parts, { kind: "design", caption: `${heading}: ${name}` }),
      ),
      margins.length > 0 &&
        html(
          "div",
          {},
          html("h3", { class: "screen" }, "Margins, the tightest first"),
          marginsTable(margins, name),
        ),
    ),
    cases && [html("h3", {}, "In each case"), table(cases, { kind: "cases" })],
  ];
}

// A limit on a list, or in cases, opens into a row for each.
function marginsTable(margins, name) {
  const rows = [];
  const add = ([[part, limit, value, bound, margin], share, standing], more, within) => {
    const size = /passes|closed/.test(standing) ? 0 : Math.max(2, 100 * Math.abs(share));
    const meter = html("span", { class: "meter" }, html("i", { style: `width:${size}%` }));
    const named = [
      !within && html("span", { class: "part" }, `${part}.`),
      html("wbr", {}),
      word(limit),
      more,
    ];
    rows.push({ cells: [named, value, bound, [meter, word(margin)]], standing, within });
  };
  for (const [n, margin] of margins.entries()) {
    const [[part, limit], , , others, each, leftOut] = margin;
    const key = `margins ${part}.${limit.split("[")[0]}`;
    const onclick = ({ target }) => {
      const open = !opened.delete(key) && Boolean(opened.add(key));
      target.ariaExpanded = open;
      target
        .closest("table")
        .querySelectorAll(`[data-within="${n + 1}"]`)
        .forEach((row) => (row.hidden = !open));
    };
    const button = {
      class: "link others",
      onclick,
      "aria-expanded": String(opened.has(key)),
      "data-key": key,
    };
    add(margin, each.length > 0 && html("button", button, others));
    each.forEach((one) => add(one, null, { n: n + 1, key }));
    if (leftOut)
      rows.push({ cells: [leftOut, "", "", ""], standing: "free", within: { n: n + 1, key } });
  }
  const ofRow = (n) => {
    const { standing, within } = rows[n];
    return {
      class: standing,
      "data-within": within?.n,
      hidden: Boolean(within) && !opened.has(within.key),
    };
  };
  const content = {
    header: ["limit", "value", "bound", "margin"],
    rows: rows.map(({ cells }) => cells),
    right: ["value"],
  };
  return table(content, { kind: "margins", ofRow, caption: `Margins: ${name}` });
}

function search(
  { objective, curve: points, lanes, events: told = [], left_out: leftOut = "" },
  width,
) {
  const events = told.map(([[number, who, kind, text], told]) => ({
    number,
    who,
    kind,
    text,
    told,
  }));
  const progress = (room) => [
    html("h3", {}, `Best ${objective} against calls`),
    curve(points, objective, room),
    points.some(([, , relaxed]) => relaxed) &&
      note("An amber design relaxes a limit. Any that relaxes less beats it."),
  ];
  const thread =
    "The line leads to the best design, and faint marks are on others. The mediator has no model: " +
    "it changes several parts' values at once, by the local models that they post.";
  const course = (room) => [
    html("h3", {}, objective ? "The search, step by step" : "The assignments, in order"),
    timeline(
      lanes,
      events.filter(({ who, kind }) => who !== "(team)" || kind !== "objection"),
      room,
    ),
    note(`Point at a mark to read it. ${objective ? thread : ""} ${leftOut}`),
  ];
  return [
    columns(width, [points && progress, events.length && course].filter(Boolean)),
    story(
      events.filter(({ told }) => told),
      objective ? "design" : "job",
    ),
  ];
}

function story(events, numbered) {
  const rows = events.map(({ number, who, text }, n) => [
    number === null || number === events[n - 1]?.number ? "" : String(number),
    who,
    text,
  ]);
  const told = table({ header: [numbered, "who", "what"], rows }, { kind: "story" });
  return events.length > 0 && fold("story", "The story in words", told);
}
