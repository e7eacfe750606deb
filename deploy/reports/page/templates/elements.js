"use strict";
// Text enters the page only as text nodes, so nothing that a user wrote is taken for markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...nodes(children));
  return element;
}

const nodes = (children) =>
  children
    .flat(Infinity)
    .filter(Boolean)
    .map((it) => (it.type === "abridged" ? opening(it) : it));
const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const byId = (id) => document.getElementById(id);
const tag = (text, tone = text) => html("span", { class: `tag ${tone}` }, text);
const note = (text) => text && html("p", { class: "note" }, text);
const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 8 });
const plain = (text) => text.short ?? text;
const signs = (text) =>
  text.replace?.(
    /^(->|<=|>=)/,
    (sign) => ({ "->": "\u2192", "<=": "\u2264", ">=": "\u2265" })[sign],
  ) ?? text;

// What the reader has opened stays open when the page is drawn again.
const opened = new Set();

// Text with an "and 10 more" or a "..." in it, which is the button that opens it.
function opening({ short, whole }) {
  const element = html("span", { class: `abridged${opened.has(whole) ? " open" : ""}` });
  const button = (label, open) =>
    html(
      "button",
      {
        class: "link",
        "aria-expanded": String(!open),
        onclick: (event) => {
          event.stopPropagation();
          opened[open ? "add" : "delete"](whole);
          element.classList.toggle("open", open);
          element.querySelector(open ? ".whole button" : ".short button").focus();
        },
      },
      label,
    );
  const pieces = short.split(/((?:and )?[\d,]*\d more(?: objections?| characters)?|\.\.\.)/);
  return filled(element, {}, [
    html(
      "span",
      { class: "short" },
      pieces.map((piece, n) => (n % 2 ? button(piece, true) : piece)),
    ),
    html("span", { class: "whole" }, whole, " ", button("less", false)),
  ]);
}

function fold(key, label, ...children) {
  const ontoggle = ({ target }) => opened[target.open ? "add" : "delete"](key);
  const summary = html("summary", { "data-key": key }, label);
  return html("details", { open: opened.has(key), ontoggle }, summary, children);
}

// Short text stays on one line. Long text wraps, and a very long word breaks.
function word(text) {
  if (typeof text !== "string" && !text?.type) return text;
  const kind = /\S{29}/.test(text.whole ?? text)
    ? "breaks"
    : plain(text).length < 24 && !text.type && "unbroken";
  return text && html("span", { class: kind }, text);
}

function table({ header, rows, right = [] }, { kind, caption, ofRow = () => ({}) } = {}) {
  const cell = (name) => (content, n) =>
    html(name, { class: right.includes(header[n]) && "right" }, word(signs(content)));
  const row = (cells, n) =>
    html("tr", { class: cells[0] === "" && "continued", ...ofRow(n) }, cells.map(cell("td")));
  const named =
    caption && html("tr", { class: "caption" }, html("th", { colspan: header.length }, caption));
  const head = html("thead", {}, named, html("tr", {}, header.map(cell("th"))));
  const body = html("tbody", {}, rows.map(row));
  return html("div", { class: "scroll" }, html("table", { class: kind }, head, body));
}

// One of the blocks that `lteam explain` prints.
function block(content) {
  if (content.type === "table") return table(content);
  if (content.type === "heading") return html("h3", {}, content.text);
  return content.type === "repeat" ? html("pre", {}, content.text) : html("p", {}, content);
}

// Draws a part of the page anew if what it shows has changed, and says whether it did. The keyboard
// keeps its place, by an element's `data-key` or else by its order, and so do scrolled tables.
const painted = new Map();
function paint(id, shows, draw) {
  const element = byId(id);
  const state = JSON.stringify(shows);
  if (painted.get(id) === state) return false;
  painted.set(id, state);
  const stops = () => [...element.querySelectorAll("a, button, input, summary, [tabindex]")];
  const tables = () => [...element.querySelectorAll(".scroll")];
  const focused = document.activeElement;
  const place = stops().indexOf(focused);
  const scrolled = tables().map((one) => one.scrollLeft);
  element.replaceChildren(...nodes([draw(element)]));
  tables().forEach((one, n) => scrolled[n] && (one.scrollLeft = scrolled[n]));
  if (place < 0) return true;
  const same =
    focused.dataset.key && stops().find((one) => one.dataset.key === focused.dataset.key);
  (same || stops()[place] || stops().at(-1) || byId("results")).focus({ preventScroll: true });
  return true;
}
