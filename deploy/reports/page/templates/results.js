// The table of results, to filter, sort, choose from and save.

const PAGE = 10;
const collator = new Intl.Collator("en", { numeric: true });
const listing = { columns: [], results: [], rows: [], chosen: null, page: 0, shown: "" };

// Two runs may use one id. In the address, the second is then "id~2".
function takeResults({ columns, rows, runs }) {
  const taken = new Set();
  const repeats = new Map();
  listing.results = rows.map(([problem, run, effort, open, cells]) => {
    const [id, status] = cells;
    let key = id;
    while (taken.has(key)) key = `${id}~${repeats.set(id, (repeats.get(id) ?? 1) + 1).get(id)}`;
    taken.add(key);
    const name = `Problem ${id}${runs > 1 ? ` of run ${run}` : ""}`;
    return {
      problem,
      key,
      name,
      id,
      status,
      effort,
      open,
      cells,
      text: searchable(cells.join(" ")),
    };
  });
  const titles = columns.map(([title]) => title);
  listing.columns = columns.map(([title, unit, group], n) => ({
    title,
    unit,
    group,
    key: titles.indexOf(title) === n ? title : `${title}~${n}`,
    numeric:
      n > 0 && listing.results.every(({ cells }) => !cells[n] || !Number.isNaN(asNumber(cells[n]))),
  }));
}

const resultOf = (key) => listing.results.find((result) => result.key === key);

// Until the reader chooses, a live page follows the work.
function opensOn(rows) {
  if (live) return rows.find(({ open }) => open) ?? rows.at(-1);
  return rows.find(({ problem }) => problem === summary.first) ?? rows[0];
}

function arranged(passes, { sort, descending }) {
  const rows = listing.results.filter(passes);
  const column = listing.columns.findIndex(({ key }) => key === sort);
  if (column < 0) return rows;
  const compare = listing.columns[column].numeric
    ? (a, b) => asNumber(a) - asNumber(b)
    : collator.compare;
  return rows.sort(({ cells: { [column]: a } }, { cells: { [column]: b } }) =>
    !a || !b ? !a - !b : compare(a, b) * (descending ? -1 : 1),
  );
}

function drawResults(here) {
  const { passes, mistakes } = readFilter(here.filter, listing.columns);
  const rows = (listing.rows = arranged(passes, here));
  const named = resultOf(here.problem);
  const chosen = (listing.chosen = named ?? opensOn(rows) ?? opensOn(listing.results));
  // A new choice, or a step back or forth, turns to the chosen row. A new order starts at the top.
  const order = JSON.stringify([here.filter, here.sort, here.descending]);
  if (order !== listing.order) listing.page = 0;
  if (chosen?.key !== listing.shown && (named || order === (listing.order ?? order))) {
    listing.page = Math.floor(Math.max(rows.indexOf(chosen), 0) / PAGE);
  }
  Object.assign(listing, { order, shown: chosen?.key });
  listing.page = Math.max(0, Math.min(listing.page, Math.ceil(rows.length / PAGE) - 1));

  const first = listing.page * PAGE;
  const shown = rows.slice(first, first + PAGE);
  paint("listing", [listing.columns, shown, chosen?.key, here], () => resultsTable(shown, here));
  const range = `${figure(first + 1)}\u2013${figure(first + shown.length)} of ${figure(rows.length)}`;
  const unknown = here.problem !== null && !named && `There is no problem ${here.problem} here.`;
  const usage =
    listing.results.length > 1 &&
    `Choose a row, or move with the arrow keys. ${summary.goals ? "" : "Tick rows to compare them."}`;
  paint("range", [range], () => (shown.length ? range : "No results"));
  paint("hint", [mistakes, unknown, usage], () =>
    mistakes.length || unknown
      ? html("b", { class: "failed" }, [...mistakes, unknown || ""].join(" "))
      : usage,
  );
  if (byId("filter").value !== here.filter) byId("filter").value = here.filter;
  const example = listing.columns[usualColumn(listing.columns)]?.title ?? "cost";
  byId("filter").placeholder = `Filter: words, or ${example}>3000`;
  // A button that is disabled outright would drop the keyboard.
  byId("previous").ariaDisabled = first === 0;
  byId("next").ariaDisabled = first + PAGE >= rows.length;
  byId("save").ariaDisabled = !rows.length;
  byId("edited").hidden = !summary.edited;
}

function resultsTable(rows, here) {
  const side = (n) => listing.columns[n].numeric && "right";
  const title = ({ title, unit, key }, n) => {
    const sorted = here.sort === key;
    const onclick = () => go({ sort: key, descending: sorted && !here.descending });
    return html(
      "th",
      { class: side(n), "aria-sort": sorted && (here.descending ? "descending" : "ascending") },
      html("button", { onclick, "data-key": `sort ${key}` }, title),
      unit && html("small", {}, unit),
    );
  };
  const cell = (text, n) =>
    html("td", { class: side(n), title: text.length > 12 && text }, n === 1 ? tag(text) : text);
  const row = (result) =>
    html(
      "tr",
      {
        tabindex: 0,
        "data-key": `row ${result.key}`,
        "aria-current": result === listing.chosen,
        onclick: () => choose(result).then(reveal),
        onkeydown: (event) => onRowKey(event, result),
      },
      html("td", { class: "tick" }, !summary.goals && tick(result, 0, result.name)),
      result.cells.map(cell),
    );
  const head = html("tr", {}, html("td", { class: "tick" }), listing.columns.map(title));
  const body = html("table", {}, html("thead", {}, head), html("tbody", {}, rows.map(row)));
  return html("div", { class: "scroll" }, body);
}

const choose = async ({ key }, gesture) => go({ problem: key, design: 0 }, gesture);
const reveal = () => byId("heading").querySelector("h2")?.scrollIntoView({ block: "nearest" });

function onRowKey(event, result) {
  const { rows } = listing;
  const steps = {
    Enter: 0,
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -PAGE,
    PageDown: PAGE,
    Home: -Infinity,
    End: Infinity,
  };
  if (!Object.hasOwn(steps, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const place = rows.findIndex(({ key }) => key === result.key) + steps[event.key];
  const next = rows[Math.max(0, Math.min(place, rows.length - 1))];
  listing.shown = null;
  choose(next, event.key === "Enter" ? null : "keys");
  drawResults(address());
  byId("listing").querySelector("[aria-current]").focus();
}

function turnPage(by) {
  listing.page += by;
  drawResults(address());
}

// The rows that pass the filter, in their order, with the columns and digits of `--out`.
async function saveResults() {
  const records = [];
  for (const result of listing.rows) {
    const ours = listing.columns.flatMap(({ title, group }, n) =>
      group === "origin" ? [[title, result.cells[n]]] : [],
    );
    for (const record of (await loadDetail(result)).records)
      records.push(new Map([...ours, ...record]));
  }
  if (!records.length) return;
  const header = [...new Set(records.flatMap((record) => [...record.keys()]))];
  const text = d3.csvFormatRows([
    header,
    ...records.map((record) => header.map((name) => record.get(name))),
  ]);
  // The byte-order mark tells Excel that it is UTF-8.
  const href = URL.createObjectURL(new Blob([`\ufeff${text}\n`], { type: "text/csv" }));
  html("a", { href, download: `${summary.name}.csv` }).click();
}
