// Sorting, filtering and unfolding. Each entry of a table is a <tbody>, so that its details move with it.

const wordsOf = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const phraseOf = (text) => wordsOf(text).join(" ");

function sortKey(entry, column) {
  const cell = entry.rows[0].cells[column];
  return "value" in cell.dataset ? parseFloat(cell.dataset.value) : cell.textContent;
}

function sortBy(table, head) {
  const keys = new Map([...table.tBodies].map((entry) => [entry, sortKey(entry, head.cellIndex)]));
  const isText = typeof keys.get(table.tBodies[0]) === "string";
  const before = head.getAttribute("aria-sort");
  const sign = (before ? before === "descending" : isText) ? 1 : -1;
  const compare = (a, b) => (isText ? sign * a.localeCompare(b) : isNaN(a) - isNaN(b) || sign * (a - b));
  table.append(...[...keys.keys()].sort((a, b) => compare(keys.get(a), keys.get(b))));
  for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  table.dispatchEvent(new Event("sorted", { bubbles: true }));
}

// Turns a cell's text into a button, which the keyboard can reach.
function makeButton(cell, action) {
  const button = html("button", { type: "button" }, ...cell.childNodes);
  button.addEventListener("click", action);
  return cell.appendChild(button);
}

function startSorting(table) {
  for (const head of table.tHead.rows[0].cells) makeButton(head, () => sortBy(table, head));
}

// An entry is found by its `data-places`, with "|" between them, and its `data-words`; or else by all its text.
function indexOf(entry) {
  const { places = "", words = entry.textContent } = entry.dataset;
  return { places: places.split("|").map(phraseOf), words: wordsOf(words) };
}

// Whether an entry has all that was typed. One of the `names` of places must be there whole, the longest reading first,
// so "Kansas" finds neither Arkansas nor Kansas City. Any other word must begin a word, or be a name half typed.
function hasAll(index, typed, names) {
  if (!typed.length) return true;
  const length = typed.findLastIndex((_, at) => names.has(typed.slice(0, at + 1).join(" "))) + 1;
  if (length) return index.places.includes(typed.slice(0, length).join(" ")) && hasAll(index, typed.slice(length), names);
  const rest = typed.join(" ");
  if (index.places.some((name) => name.startsWith(rest) && name[rest.length] !== " ")) return true;
  return index.words.some((word) => word.startsWith(typed[0])) && hasAll(index, typed.slice(1), names);
}

// A long list of cards and rows shows its first entries, with a filter above and a button for the rest below.
function startFilter(listing) {
  const indexes = new Map(all("article, tbody", listing).map((entry) => [entry, indexOf(entry)]));
  let limit = Number(listing.dataset.rows);
  if (indexes.size <= Math.min(limit, 5)) return;
  const names = new Set([...(page.places ?? []).map(phraseOf), ...[...indexes.values()].flatMap(({ places }) => places)]);
  const input = html("input", { type: "search", placeholder: listing.dataset.filter, "aria-label": listing.dataset.filter });
  const more = html("button", { type: "button", class: "more" });
  const status = html("span", { role: "status", class: "quiet" });
  const update = () => {
    const typed = wordsOf(input.value);
    const known = listing.querySelector("[data-places]") ? names : new Set();
    const matches = all("article, tbody", listing).filter((entry) => hasAll(indexes.get(entry), typed, known));
    const shown = new Set(matches.slice(0, limit));
    for (const entry of indexes.keys()) entry.hidden = !shown.has(entry);
    status.textContent = matches.length ? `${shown.size} of ${matches.length}` : "Nothing matches";
    more.textContent = `Show all ${matches.length}`;
    more.hidden = matches.length <= limit;
  };
  input.addEventListener("input", update);
  listing.addEventListener("sorted", update);
  more.addEventListener("click", () => {
    limit = Infinity;
    update();
  });
  listing.prepend(html("div", { class: "filter" }, input, status));
  listing.querySelector("table").after(more);
  update();
}

function unfold(entry, open) {
  entry.rows[1].hidden = !open;
  entry.querySelector(".opener button").setAttribute("aria-expanded", open);
}

function startUnfolding(cell) {
  const entry = cell.closest("tbody");
  makeButton(cell, () => unfold(entry, entry.rows[1].hidden)).setAttribute("aria-expanded", false);
}

// Goes to the alert of an anchor, such as "#alert-1f3a", and opens it, even if it is filtered out.
function revealAlert(anchor) {
  const entry = anchor?.startsWith("#alert-") && byId(anchor.slice(1));
  if (!entry || !entry.matches("article, tbody")) return;
  entry.hidden = false;
  if (entry.matches("tbody")) unfold(entry, true);
  entry.scrollIntoView();
  fill(entry, { tabindex: -1 }, []).focus({ preventScroll: true });
}
