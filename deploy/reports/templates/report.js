// The page: a table of results to filter and sort, and the chosen problem in detail.

const PAGE = 10;
const TONES = { produces: "produces", reads: "reads", chooses: "chooses", "is given": "given" };

const summary = JSON.parse(byId("summary").textContent);
const results = summary.rows.map(([problem, status, effort, cells]) => ({
  problem, status, effort, cells, text: cells.join(" ").toLowerCase(),
}));
const view = { rows: results, page: 0, column: null, descending: false, chosen: null };

const asNumber = (text) => Number(text.replaceAll(",", ""));
const numeric = summary.columns.map((_, n) =>
  results.every(({ cells }) => !Number.isNaN(asNumber(cells[n]))),
);
const statusColumn = summary.columns.findIndex(([title]) => title === "status");
const collator = new Intl.Collator("en", { numeric: true });

function arrange() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const { column, descending } = view;
  view.rows = results.filter(({ text }) => words.every((word) => text.includes(word)));
  if (column !== null) {
    const compare = numeric[column] ? (a, b) => asNumber(a) - asNumber(b) : collator.compare;
    view.rows.sort(({ cells: { [column]: a } }, { cells: { [column]: b } }) =>
      !a || !b ? !a - !b : compare(a, b) * (descending ? -1 : 1),
    );
  }
  showPage(0);
}

function sortBy(column) {
  view.descending = view.column === column && !view.descending;
  view.column = column;
  arrange();
  byId("listing").querySelectorAll("button")[column].focus();
}

function showPage(page) {
  view.page = page;
  const first = page * PAGE;
  const shown = view.rows.slice(first, first + PAGE);
  const side = (n) => numeric[n] && "right";
  const title = ([name, unit], n) =>
    html(
      "th",
      { class: side(n), "aria-sort": view.column === n && (view.descending ? "descending" : "ascending") },
      html("button", { onclick: () => sortBy(n) }, name),
      unit && html("small", {}, unit),
    );
  const row = (result) =>
    html(
      "tr",
      {
        tabindex: 0,
        "aria-current": result === view.chosen,
        onclick: () => choose(result),
        onkeydown: ({ key }) => void (key === "Enter" && choose(result)),
      },
      result.cells.map((text, n) => html("td", { class: side(n) }, n === statusColumn ? tag(text) : text)),
    );
  const head = html("thead", {}, html("tr", {}, summary.columns.map(title)));
  byId("listing").replaceChildren(html("table", {}, head, html("tbody", {}, shown.map(row))));
  byId("range").textContent = shown.length
    ? `${figure(first + 1)}\u2013${figure(first + shown.length)} of ${figure(view.rows.length)}`
    : "No results";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE >= view.rows.length;
}

async function unpack(problem) {
  const packed = document.querySelector(`[data-problems~="${problem}"]`).textContent;
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).json())[problem];
}

async function choose(result) {
  view.chosen = result;
  const place = view.rows.indexOf(result);
  showPage(place < 0 ? view.page : Math.floor(place / PAGE));
  const detail = await unpack(result.problem);
  if (view.chosen === result) showProblem(detail);
}

function showProblem({ title, status, said, objective, curve: points, lanes, ...detail }) {
  const events = (detail.events ?? []).map(([[number, who, kind, text], told]) => ({
    number, who, kind, text, told,
  }));
  const [progress, course, design, margins] = [0, 1, 2, 3].map(() => html("div", {}));
  const add = (parent, heading, ...children) =>
    filled(parent, {}, [html("h3", {}, heading), children]);
  byId("problem").replaceChildren(
    html("h2", {}, tag(status), " ", title),
    ...said.map(block),
    html("div", { class: points && "columns" }, progress, course),
    story(events.filter(({ told }) => told), objective ? "design" : "job"),
    html("div", { class: objective && "columns" }, design, margins),
  );
  if (points) {
    add(progress, `Best ${objective} against calls`, curve(points, objective, progress.clientWidth, 250));
    if (points.some(([, , relaxed]) => relaxed)) {
      progress.append(note("An amber design relaxes a limit. Any that relaxes less beats it."));
    }
  }
  if (events.length) {
    const thread = objective ? "The line leads to the design below; faint marks are on others." : "";
    add(
      course,
      objective ? "The search, step by step" : "The assignments, in order",
      timeline(lanes, events, course.clientWidth, 200),
    );
    course.lastChild.append(` ${thread} ${detail.left_out ?? ""}`);
  }
  if (detail.table?.rows.length) {
    const heading = !objective ? "Achieved" : status === "solved" ? "The design" : "The nearest design";
    const arrows = (cells) => cells.map((text, n) => (n === 1 ? text.replace(/^->/, "\u2192") : text));
    const rows = detail.table.rows.map(arrows);
    add(design, heading, table({ ...detail.table, rows }, { kind: objective && "design" }));
  }
  if (detail.margins) add(margins, "Margins, the tightest first", marginsTable(detail.margins));
  if (detail.setbacks) add(margins, "Setbacks", table(detail.setbacks));
}

function story(events, numbered) {
  if (!events.length) return "";
  const rows = events.map(({ number, who, text }, n) => [
    number === null || number === events[n - 1]?.number ? "" : String(number), who, text,
  ]);
  const told = table({ header: [numbered, "who", "what"], rows });
  return html("details", {}, html("summary", {}, "The story in words"), told);
}

function marginsTable(margins) {
  const meter = (share) =>
    html("span", { class: "meter" }, html("i", { style: `width:${100 * Math.abs(share)}%` }));
  const rows = margins.map(([[part, limit, value, bound, margin], share]) => [
    part, limit, value, bound.replace(/^<=/, "\u2264").replace(/^>=/, "\u2265"), [meter(share), margin],
  ]);
  return table(
    { header: ["part", "limit", "value", "bound", "margin"], rows, right: ["value"] },
    { kind: "margins", rowKinds: margins.map(([, , standing]) => standing) },
  );
}

function showTrend() {
  if (results.length <= PAGE) return;
  const chart = trend(results, byId("trend").clientWidth, choose);
  byId("trend").replaceChildren(html("h3", {}, `${summary.goals ? "Failed assignments" : "Model calls"} in each problem`), chart);
}

function folded(content) {
  const rows = content.rows?.length ?? 0;
  if (rows <= 2 * PAGE) return block(content);
  return html("details", {}, html("summary", {}, `Show ${figure(rows)} rows`), block(content));
}

function withTags(content) {
  if (content.type !== "table") return block(content);
  const cell = (text, n) => (n && Object.hasOwn(TONES, text) ? tag(text, TONES[text]) : text);
  return table({ ...content, rows: content.rows.map((cells) => cells.map(cell)) });
}

byId("facts").append(
  ...summary.facts.map(([value, label]) =>
    html("div", { class: /^\w+$/.test(label) && label }, html("b", {}, value), label),
  ),
);
byId("team").append(
  html("h2", {}, summary.goals ? "Who can do what" : "Who shares what"),
  ...summary.team.map(withTags),
);
byId("learned").append(...summary.learned.map(folded));
byId("failures").append(...summary.failures.map(block));
byId("edited").hidden = !summary.edited;
byId("filter").oninput = arrange;
byId("previous").onclick = () => showPage(view.page - 1);
byId("next").onclick = () => showPage(view.page + 1);

let drawnAt;
function draw() {
  if (drawnAt === innerWidth) return;
  drawnAt = innerWidth;
  showTrend();
  if (results.length) choose(view.chosen ?? results.find(({ problem }) => problem === summary.first));
  else showPage(0);
}
addEventListener("resize", draw);
draw();
