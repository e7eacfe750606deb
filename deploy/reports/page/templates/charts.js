// Charts, drawn by Observable Plot at the width that they are given.

const tone = (name) => `var(--${name})`;
const EVENTS = {
  partial: ["chooses values", "blue", "circle"],
  critique: ["reports outputs", "grey", "circle"],
  accepted: ["is acceptable", "green", "star"],
  rejected: ["is rejected", "red", "square"],
  objection: ["objects", "red", "cross"],
  bound: ["posts a bound", "violet", "wye"],
  constraint: ["posts a local model", "violet", "diamond"],
  concession: ["gives way", "amber", "triangle"],
  achieved: ["achieved", "green", "circle"],
  failed: ["failed", "red", "square"],
  suspension: ["a policy is suspended", "amber", "triangle"],
  withdrawn: ["withdrawn", "grey", "diamond"],
};
const STATUSES = { solved: "green", not_found: "amber", failed: "red", running: "blue" };

// Room for the longest of these labels.
const room = (labels) => 16 + 7 * d3.max(labels, (label) => label.length);
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}\u2026` : text);
const integer = (value) => (Number.isInteger(value) ? figure(value) : "");

function chart(ariaLabel, width, height, ys, { x, y, ...options }) {
  const labels = typeof ys[0] === "string" ? ys : d3.nice(...d3.extent(ys), 5).map(figure);
  return Plot.plot({
    ariaLabel,
    width,
    height,
    marginLeft: Math.min(room(labels) + 10, width / 2),
    marginTop: y.label ? 26 : 10,
    marginBottom: 38,
    style: { fontSize: "12px", fontFamily: "inherit" },
    x: {
      labelAnchor: "center",
      labelArrow: "none",
      ticks: Math.max(2, width / 110),
      tickFormat: integer,
      ...x,
    },
    y: {
      grid: true,
      nice: true,
      labelArrow: "none",
      ticks: height / 50,
      tickFormat: figure,
      tickSize: 0,
      ...y,
    },
    ...options,
  });
}

// The best objective so far, as steps. The last point only marks the end of the search.
function curve(points, objective, width) {
  const x = ([calls]) => calls;
  const y = ([, value]) => value;
  const title = ([calls, value, relaxed]) =>
    `${objective} ${figure(value)} after ${figure(calls)} calls${relaxed ? ", relaxed" : ""}`;
  const fill = ([, , relaxed]) => tone(relaxed ? "amber" : "blue");
  return chart(`Best ${objective} against calls`, width, 240, points.map(y), {
    x: { label: "model calls", zero: true },
    y: { label: null },
    marks: [
      Plot.line(points, { x, y, curve: "step-after", stroke: tone("blue") }),
      Plot.dot(points.slice(0, -1), { x, y, fill, r: 3.5, title, ariaLabel: title, tip: true }),
    ],
  });
}

function trend(rows, label, width, choose) {
  const title = (row) => `Problem ${row.id}: ${figure(row.effort)}`;
  const plot = chart(label, width, 150, [0, ...rows.map((row) => row.effort)], {
    x: { label: "problems, in order" },
    y: { label: null, zero: true, tickFormat: integer },
    marks: [
      Plot.dot(rows, {
        x: (_, n) => n + 1,
        y: "effort",
        fill: (row) => tone(STATUSES[row.status]),
        r: rows.length > 200 ? 2 : 3.5,
        title,
        tip: true,
      }),
    ],
  });
  plot.onclick = () => plot.value && choose(plot.value); // the one that is pointed at
  return plot;
}

// Each point is a link to its design.
function frontPlot({ x: across, y: up, points, choices }, linkTo, chosen, width) {
  const data = points.map(([x, y], n) => ({ x, y, n, sheet: choices.sheets[n] }));
  const title = ({ x, y, n }) => `Point ${n + 1}: ${up} ${figure(y)}, ${across} ${figure(x)}`;
  const place = { x: "x", y: "y" };
  const plot = chart(
    choices.title,
    width,
    300,
    data.map(({ y }) => y),
    {
      x: { label: across, nice: true, grid: true, inset: 10, tickFormat: figure },
      y: { label: up, inset: 10 },
      marks: [
        Plot.line(data, { ...place, stroke: tone("grey"), strokeWidth: 1, strokeDasharray: "3 3" }),
        Plot.dot(
          data.filter(({ sheet }) => sheet === chosen),
          { ...place, r: 10, stroke: tone("blue") },
        ),
        Plot.text(data, { ...place, text: ({ n }) => String(n + 1), dx: -11, dy: -13 }),
        Plot.dot(data, {
          ...place,
          r: 5.5,
          fill: tone("blue"),
          stroke: "transparent", // a larger target
          strokeWidth: 14,
          href: ({ sheet }) => linkTo(sheet),
          ariaLabel: title,
          title,
        }),
      ],
    },
  );
  plot.querySelectorAll("a").forEach((point, n) => (point.dataset.key = `point ${n}`));
  return plot;
}

// A list against the places in it, with a line for each case.
function seriesPlot({ name, points, choices, bounds }, width) {
  const ordinal = choices.length > 0;
  const cases = points.some(([, , inCase]) => inCase);
  const place = { x: ([n]) => n, y: ([, value]) => value };
  const colour = cases ? ([, , inCase]) => inCase : tone("blue");
  const title = ([n, value, inCase]) =>
    `${inCase} [${n}] ${ordinal ? value : figure(value)}`.trim();
  const inOrder = d3.sort(points, place.x);
  const label = (choice) => clipped(choice, 22);
  const ys = ordinal ? choices.map(label) : [...points, ...bounds].map(place.y);
  return chart(name, width, ordinal ? 60 + 18 * Math.min(choices.length, 30) : 190, ys, {
    x: { label: "element", inset: 8 },
    y: ordinal
      ? { type: "point", domain: choices.toReversed(), tickFormat: label, ticks: undefined }
      : { label: null },
    color: { legend: cases, type: "categorical" },
    marks: [
      Plot.line(d3.sort(bounds, place.x), {
        ...place,
        z: ([, , z]) => z,
        stroke: tone("red"),
        strokeDasharray: "4 3",
      }),
      ordinal ? null : Plot.line(inOrder, { ...place, stroke: colour, strokeWidth: 1 }),
      Plot.dot(inOrder, {
        ...place,
        fill: colour,
        r: points.length > 100 ? 1.5 : 3,
        title,
        tip: true,
      }),
    ],
  });
}

// A lane for each member. An objection stands in the column of the move that it answers, and
// the critiques of one design share a column.
function timeline(members, events, width) {
  const lanes = [...new Set([...members, ...events.map(({ who }) => who)])];
  let columns = 0;
  const placed = events.map((event, n) => {
    const before = events[n - 1];
    const answers =
      event.kind === "objection" && (event.who !== before?.who || before.kind === "objection");
    const together = event.kind === "critique" && before?.kind === "critique";
    return { ...event, column: answers || together ? columns : ++columns };
  });
  const kinds = Object.keys(EVENTS).filter((kind) => events.some((event) => event.kind === kind));
  const domain = kinds.map((kind) => EVENTS[kind][0]);
  const meaning = ({ kind }) => EVENTS[kind][0];
  const title = ({ who, text }) => `${who} ${plain(text)}`;
  const label = (lane) => clipped(lane, width < 500 ? 12 : 20);
  const place = { x: "column", y: "who" };
  const moves = placed.filter(({ told, kind }) => told && /partial|accepted|rejected/.test(kind));
  return chart(
    "Who did what, in order",
    width,
    20 + lanes.length * (lanes.length > 12 ? 16 : 24),
    lanes.map(label),
    {
      marginBottom: 10,
      x: { axis: null, inset: 8 },
      y: { type: "point", domain: lanes, label: null, tickFormat: label, ticks: undefined },
      color: { domain, range: kinds.map((kind) => tone(EVENTS[kind][1])) },
      symbol: { domain, range: kinds.map((kind) => EVENTS[kind][2]), legend: true },
      marks: [
        Plot.line(moves, { ...place, stroke: tone("grey"), strokeWidth: 1 }),
        Plot.dot(placed, {
          ...place,
          r: Math.max(2.2, Math.min(4, width / columns / 2.5)),
          fill: meaning,
          symbol: meaning,
          fillOpacity: ({ told }) => (told ? 1 : 0.3),
          title,
          ariaLabel: title,
          tip: { lineWidth: Math.min(32, width / 24) },
        }),
      ],
    },
  );
}
