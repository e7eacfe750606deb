// Charts, drawn as SVG at the width that they are given.

const MARKS = {
  objection: "M-4-2.6-2.6-4 0-1.4 2.6-4 4-2.6 1.4 0 4 2.6 2.6 4 0 1.4-2.6 4-4 2.6-1.4 0Z",
  bound: "M0-5.5 5 0 0 5.5-5 0Z",
  constraint: "M0-5.5 5 0 0 5.5-5 0Z",
  critique: "M-2.5 0a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0",
  concession: "M-5-4H5L0 5Z",
  suspension: "M-5-4H5L0 5Z",
  failed: "M-4-4H4V4H-4Z",
};
const DOT = "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0";
const MEANINGS = {
  partial: "chooses values",
  critique: "reports outputs",
  accepted: "is acceptable",
  rejected: "is rejected",
  objection: "objects",
  bound: "posts a bound",
  constraint: "posts a local model",
  concession: "gives way",
  achieved: "achieved",
  failed: "failed",
  suspension: "a policy is suspended",
  withdrawn: "withdrawn",
};

const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 8 });

function mark(kind, x, y, { size = 1, aside, label, ...handlers } = {}) {
  const shape = { d: MARKS[kind] ?? DOT, transform: `translate(${x} ${y}) scale(${size})` };
  const attributes = { class: `mark ${kind}${aside ? " aside" : ""}`, ...shape, ...handlers };
  return svg("path", attributes, label && svg("title", {}, label));
}

// Round values that span these, and the function that places a value between `from` and `to`.
function axis(values, from, to, { steps = 4, least = 0 } = {}) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const rough = Math.max((high - low) / steps, Math.abs(high) * 1e-6, least) || 1;
  const power = 10 ** Math.floor(Math.log10(high > low ? rough : Math.abs(high) / 10 || 1));
  const step = [1, 2, 5, 10].map((n) => n * Math.max(power, least)).find((size) => size >= rough);
  const first = Math.floor(low / step);
  const count = Math.max(Math.ceil(high / step) - first, 1);
  return {
    ticks: Array.from({ length: count + 1 }, (_, n) => (first + n) * step + 0),
    at: (value) => from + ((value / step - first) / count) * (to - from),
  };
}

function plot({ width, height, xs, ys, label, whole }, draw) {
  const left = 62;
  const x = axis(xs, left, width - 16, { steps: Math.max(2, width / 110), least: 1 });
  const y = axis(ys, height - 36, 8, { steps: height / 45, least: whole ? 1 : 0 });
  const text = (x, y, anchor, said) => svg("text", { x, y, "text-anchor": anchor }, said);
  return svg(
    "svg",
    { width, height, role: "img", "aria-label": label },
    y.ticks.map((tick) => [
      svg("path", { class: "rule", d: `M${left} ${y.at(tick)}H${width - 16}` }),
      text(left - 8, y.at(tick) + 4, "end", figure(tick)),
    ]),
    x.ticks.map((tick) => text(x.at(tick), height - 19, "middle", figure(tick))),
    text((left + width) / 2, height - 2, "middle", label),
    draw(x.at, y.at),
  );
}

// The best objective so far, as steps. The last point only marks the end of the search.
function curve(points, objective, width, height) {
  const xs = [0, ...points.map(([calls]) => calls)];
  const ys = points.map(([, value]) => value);
  return plot({ width, height, xs, ys, label: "model calls" }, (x, y) => {
    const steps = points.map(([calls, value]) => `H${x(calls)}V${y(value)}`).join("");
    const marks = points.slice(0, -1).map(([calls, value, relaxed]) => {
      const label = `${objective} ${figure(value)} after ${figure(calls)} calls`;
      const kind = relaxed ? "relaxed" : "strict";
      return mark(kind, x(calls), y(value), { size: 0.7, label: label + (relaxed ? ", relaxed" : "") });
    });
    return [svg("path", { class: "line", d: `M${x(xs[1])} ${y(ys[0])}${steps}` }), marks];
  });
}

function trend(rows, width, choose) {
  const xs = [0, rows.length];
  const ys = [0, ...rows.map((row) => row.effort)];
  const solved = ({ status }) => status === "solved";
  const size = rows.length > 200 ? 0.45 : 0.8;
  const solvedBeneath = [...rows.entries()].sort(([, a], [, b]) => solved(b) - solved(a));
  return plot({ width, height: 130, xs, ys, whole: true, label: "problems, in order" }, (x, y) =>
    solvedBeneath.map(([n, row]) =>
      mark(row.status, x(n + 1), y(row.effort), { size, onclick: () => choose(row) }),
    ),
  );
}

// A lane for each member. An objection stands in the column of the move that it answers, and
// the critiques of one design share a column.
function timeline(members, events, width, height) {
  const lanes = [...new Set([...members, ...events.map(({ who }) => who)])];
  const pitch = Math.max(16, Math.min(30, height / lanes.length));
  const name = (lane) => (lane.length > 20 ? `${lane.slice(0, 19)}\u2026` : lane);
  const left = 16 + 7 * Math.max(...lanes.map((lane) => name(lane).length));
  let columns = 0;
  const placed = events.map((event, n) => {
    const answers = event.kind === "objection" && event.who !== events[n - 1]?.who;
    const repeats = event.kind === "objection" && events[n - 1]?.kind === "objection";
    const together = event.kind === "critique" && events[n - 1]?.kind === "critique";
    return { ...event, column: answers || repeats || together ? columns : ++columns };
  });
  const x = ({ column }) => left + ((column - 0.5) / columns) * (width - left);
  const y = ({ who }) => (lanes.indexOf(who) + 0.5) * pitch;
  const size = Math.max(0.55, Math.min(1, (width - left) / columns / 8));
  const readout = html("p", { class: "note readout" }, "Point at a mark to read it.");
  const read = (event) => () => {
    const alike = placed.filter(({ column, who }) => column === event.column && who === event.who);
    readout.textContent = `${event.who} ${alike.map(({ text }) => text).join("; ")}`;
  };
  const moves = placed.filter((e) => e.told && ["partial", "accepted", "rejected"].includes(e.kind));
  const chart = svg(
    "svg",
    { width, height: pitch * lanes.length, role: "img", "aria-label": "Who did what, in order" },
    lanes.map((who) => [
      svg("path", { class: "rule", d: `M${left} ${y({ who })}H${width}` }),
      svg("text", { x: 0, y: y({ who }) + 4 }, name(who)),
    ]),
    svg("polyline", { class: "thread", points: moves.map((e) => `${x(e)},${y(e)}`).join(" ") }),
    placed.map((e) => mark(e.kind, x(e), y(e), { size, aside: !e.told, onpointerenter: read(e) })),
  );
  const key = (kind) => svg("svg", { width: 12, height: 12 }, mark(kind, 6, 6));
  const legend = Object.entries(MEANINGS)
    .filter(([kind]) => events.some((event) => event.kind === kind))
    .map(([kind, meaning]) => html("span", {}, key(kind), meaning));
  return [chart, html("div", { class: "legend" }, legend), readout];
}
