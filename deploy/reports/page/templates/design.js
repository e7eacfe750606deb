// One design: what holds it where it is, its parts, its margins and its cases.

function designSheet({ score, findings, parts, margins, cases }, name, status) {
  const reported = score ? "The design" : "The nearest design";
  const heading = status === "running" ? "The best design so far" : reported;
  return [
    html("div", { class: "findings" }, findings.map(block)),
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
