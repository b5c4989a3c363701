// Small tools for the other scripts. Text goes into the page only as text nodes, never as markup.
"use strict";

const page = JSON.parse(document.getElementById("page-data")?.textContent ?? "{}");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const amount = (value) => value.toLocaleString("en");

function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.99 && share < 1) return ">99%";
  return `${(100 * share).toFixed(share > 0 && share < 0.0095 ? 1 : 0)}%`;
}

// A layer's chance (null without a forecast) and outcome (null if unknown). timeline.py describes the cells.
function cellOf(layer, frame, place) {
  layer.bytes ??= atob(layer.cells);
  const at = 2 * (frame * page.places.length + place);
  const cell = layer.bytes.charCodeAt(at) | (layer.bytes.charCodeAt(at + 1) << 8);
  const chance = cell & 0x3fff;
  return { chance: chance === 0x3fff ? null : chance / 1e4, event: [null, false, true][cell >> 14] };
}

// Entries are [the swatch's class, its name].
const legendKeys = (entries) => entries.map(([style, name]) => html("span", {}, html("i", { class: style }), name));

// Shows `describe(event)` beside the pointer while it is over the node, and beside a part that has the keyboard's focus.
function addTip(node, describe) {
  const tip = byId("tip") ?? document.body.appendChild(html("div", { id: "tip", hidden: "" }));
  const show = (event, x, y) => {
    tip.textContent = describe(event) ?? "";
    tip.hidden = !tip.textContent;
    tip.style.translate = `${Math.min(x + 14, document.documentElement.clientWidth - tip.offsetWidth - 6)}px ${y + 18}px`;
  };
  node.addEventListener("pointermove", (event) => show(event, event.clientX, event.clientY));
  node.addEventListener("focusin", (event) => event.target.matches(":focus-visible") && show(event, ...centreOf(event.target)));
  for (const leaving of ["pointerleave", "focusout"]) node.addEventListener(leaving, () => (tip.hidden = true));
}

function centreOf(node) {
  const { x, y, width, height } = node.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}

// Hides the end of a list behind a button, such as "and 12 more", which shows it.
function foldRest(rest, number = rest.dataset.rest) {
  const button = html("button", { type: "button", class: "rest" }, `and ${number} more`);
  const offer = html("span", {}, " ", button);
  button.addEventListener("click", () => {
    rest.hidden = false;
    offer.remove();
    rest.querySelector("a")?.focus();
  });
  rest.hidden = true;
  rest.before(offer);
}
