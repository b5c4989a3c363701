// The keyboard. A key presses the element whose `data-key` it is, in the alert that is chosen or else in the page.

const rows = all(".queue > li");
const chosenRow = () => document.activeElement.closest(".queue > li");
const choose = (row) => row?.querySelector(".headline a").focus();

const KEYS = {
  j: () => choose(rows[rows.indexOf(chosenRow()) + 1]),
  k: () => choose(rows[Math.max(0, rows.indexOf(chosenRow()) - 1)]),
  n: () => document.querySelector(".queue > li:has([data-mark='']) .headline a")?.click(),
  q: () => location.assign("/"),
  "/": () => location.assign("/search"),
  "?": () => byId("keys").togglePopover(),
};

function pressKey(event) {
  const { key, target } = event;
  const isField = target.matches("input, select, textarea");
  if (key === "Escape" && isField) return target.blur();
  if (isField || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const scope = rows.length ? chosenRow() : document;
  const element = scope && all("[data-key]", scope).find(({ dataset }) => dataset.key === key);
  if (!element && !Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  if (!element) KEYS[key]();
  else if (element.matches("input, textarea")) element.focus();
  else if (!event.repeat) element.click();
}

// The chosen alert is kept with the page's entry in the history, so that Back and a new run return to it.
if (shownRun) document.addEventListener("keydown", pressKey);
for (const row of rows) row.addEventListener("focusin", () => history.replaceState({ chosen: row.id }, ""));
byId(history.state?.chosen)?.querySelector(".headline a").focus({ preventScroll: true });
