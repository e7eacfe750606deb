// Designs side by side. In the address each is a problem, and after an "@" any design but its own.

const reference = ({ key }, design) => (design || /@\d+$/.test(key) ? `${key}@${design}` : key);

function tick(result, design, name) {
  const own = reference(result, design);
  const onchange = ({ target }) =>
    go({
      compare: [
        ...address().compare.filter((one) => one !== own),
        ...(target.checked ? [own] : []),
      ],
    });
  const box = html("input", {
    type: "checkbox",
    checked: address().compare.includes(own),
    "aria-label": `Compare ${name}`,
    "data-key": `tick ${own}`,
    onchange,
  });
  return html("label", { onclick: (event) => event.stopPropagation() }, box);
}

async function loadCompared(references) {
  const found = references.map(async (own) => {
    const [, key, design = 0] = own.match(/^(.*?)(?:@(\d+))?$/s);
    const result = resultOf(key);
    const sheet = result && (await loadDetail(result)).sheets?.[design];
    const name = result && nameOf(result, sheet);
    return (
      result && { name, figures: sheet?.figures ?? [["Result", "status", result.status, null]] }
    );
  });
  return (await Promise.all(found)).filter(Boolean);
}

function drawCompare(designs) {
  const button = document.querySelector("[data-for=compare]");
  byId("compare").hidden = button.hidden = !designs.length;
  button.textContent = `Compare (${designs.length})`;
  const all = opened.has("all rows");
  const onchange = () => {
    if (!opened.delete("all rows")) opened.add("all rows");
    drawCompare(designs);
  };
  const box = html("input", { type: "checkbox", checked: all, onchange, "data-key": "all rows" });
  paint(
    "compare",
    [designs, all],
    () =>
      designs.length > 0 && [
        html(
          "div",
          { class: "bar" },
          html("h2", {}, "Compare"),
          designs.length > 1 && html("label", {}, box, " Also what is the same"),
          html("button", { onclick: () => go({ compare: [] }), "data-key": "clear" }, "Clear"),
        ),
        designs.length > 1
          ? comparison(designs, all)
          : note(`Tick another design to compare with ${designs[0].name}.`),
      ],
  );
}

function comparison(designs, all) {
  const figures = designs.flatMap(({ figures }, column) =>
    figures.map(([group, name, text, value]) => ({ group, name, text, value, column })),
  );
  const rows = [];
  for (const [group, names] of d3.group(
    figures,
    ({ group }) => group,
    ({ name }) => name,
  )) {
    const lines = [...names].map(([name, found]) => {
      const cells = designs.map((_, n) => found.find(({ column }) => column === n));
      const differs = cells.some((cell) => cell?.text !== cells[0]?.text);
      return {
        cells: [name, ...cells.map((cell) => comparedCell(cell, cells[0], group))],
        kind: differs ? "differs" : "same",
      };
    });
    const shown = lines.filter(({ kind }) => all || kind === "differs" || group === "Result");
    if (shown.length)
      rows.push({ cells: [group, ...designs.map(() => "")], kind: "group" }, ...shown);
  }
  const content = {
    header: ["", ...designs.map(({ name }) => name)],
    rows: rows.map(({ cells }) => cells),
  };
  return table(content, { kind: "comparison", ofRow: (n) => ({ class: rows[n].kind }) });
}

// With how far it is from the first design's.
function comparedCell(cell, first, group) {
  if (!cell) return "\u2013";
  if (!first || cell.text === first.text) return cell.text;
  const gap = cell.value - first.value;
  const numeric = cell.value !== null && first.value !== null && group !== "Limits";
  const signed = (value, format) =>
    value.toLocaleString("en", { signDisplay: "always", ...format });
  const share = first.value
    ? ` (${signed(gap / Math.abs(first.value), { style: "percent", maximumSignificantDigits: 2 })})`
    : "";
  return [
    html("b", {}, cell.text),
    " ",
    numeric && html("small", {}, signed(gap, { maximumSignificantDigits: 6 }), share),
  ];
}
