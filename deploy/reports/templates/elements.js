"use strict";
// Text enters the page only as text nodes, so nothing that a user wrote is taken for markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter((child) => child));
  return element;
}

const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
const tag = (text, tone = text) => html("span", { class: `tag ${tone}` }, text);
const note = (text) => html("p", { class: "note" }, text);

function table({ header, rows, right = [] }, { kind, rowKinds = [] } = {}) {
  const cell = (name) => (content, n) =>
    html(name, { class: right.includes(header[n]) && "right" }, content);
  const row = (cells, n) =>
    html("tr", { class: rowKinds[n] ?? (cells[0] === "" && "continued") }, cells.map(cell("td")));
  const head = html("thead", {}, html("tr", {}, header.map(cell("th"))));
  const body = html("tbody", {}, rows.map(row));
  return html("div", { class: "scroll" }, html("table", { class: kind }, head, body));
}

// One of the blocks that `lteam explain` prints.
function block(content) {
  if (typeof content === "string") return html("p", {}, content);
  if (content.type === "table") return table(content);
  return html(content.type === "heading" ? "h3" : "pre", {}, content.text);
}
