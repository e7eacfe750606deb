// The filter: words to find, and comparisons such as ">3000" or "flow <= 30". All must hold.

const COMPARISONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "!=": (a, b) => a !== b,
};
const TERM = /([^\s<>=!]*)(\s*)(<=|>=|!=|[<>=])\s*(\S*)|\S+/g;

// As it is searched: "3,190" and "3190" are the same.
const searchable = (text) => text.toLowerCase().replace(/(?<=\d),(?=\d{3})/g, "");
const asNumber = (text) => (text ? Number(searchable(text)) : NaN);

// The one that a comparison is about if it names none.
const usualColumn = (columns) =>
  columns.findIndex(({ group }) => group === "objective" || group === "effort");

// The tests that a row must pass, and what could not be understood.
function readFilter(text, columns) {
  const tests = [];
  const mistakes = [];
  const find = (word) => tests.push((row) => row.text.includes(word));
  const titled = (name) =>
    columns.findIndex(({ title }) => searchable(title).replaceAll(" ", "_") === name);
  for (const [term, name, gap, sign, value] of searchable(text).matchAll(TERM)) {
    if (!sign) {
      find(term);
      continue;
    }
    if (name && titled(name) < 0 && !gap) {
      if (sign === "=") find(term);
      else mistakes.push(`No column is called ${name}.`);
      continue;
    }
    if (titled(name) < 0) find(name);
    const column = titled(name) < 0 ? usualColumn(columns) : titled(name);
    const [holds, bound] = [COMPARISONS[sign], asNumber(value)];
    if (!value || column < 0) continue; // it is still being typed
    if (!Number.isNaN(bound))
      tests.push(({ cells }) => cells[column] && holds(asNumber(cells[column]), bound));
    else if (/^!?=$/.test(sign)) tests.push(({ cells }) => holds(searchable(cells[column]), value));
    else mistakes.push(`${value} is not a number.`);
  }
  return { passes: (row) => !mistakes.length && tests.every((test) => test(row)), mistakes };
}
