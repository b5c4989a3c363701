// The panel beside a topic's table: one place's forecasts against what happened, its reasons and its keywords.

const LEAST_PERIODS = 90; // outcomes to chart, even if there were no forecasts of them

const sectionOf = (track) => all(".topic").find((section) => section.dataset.topic === track.topic);

function drawForecasts(track, place, usual, frame, width) {
  const layers = track.leads.slice(0, 3);
  const whole = layers.map((layer) => track.dates.map((_, at) => cellOf(layer, at, place)));
  const start = Math.max(0, Math.min(whole[0].findIndex(({ chance }) => chance !== null), track.dates.length - LEAST_PERIODS, frame));
  const [dates, ...cells] = [track.dates, ...whole].map((row) => row.slice(start));
  const chances = cells.map((row) => row.map(({ chance }) => chance));
  const events = cells[0].map(({ event }) => event);
  const outcome = (event) => (event === null ? "outcome not known" : event ? "an event" : "no event");
  const describe = (at) => [...chances.filter((row) => row[at] !== null).map((row) => percent(row[at])), outcome(events[at])].join(", ");
  const top = Math.min(1, roundUp(Math.max(0.02, usual, ...chances.flat())));
  const title = `Forecasts for ${page.places[place]} against what happened`;
  const plot = timePlot(dates, describe, { width, height: 170, top, format: percent, title });
  plot.bands(events.map((event) => event === null), "gap");
  plot.bands(events, "event");
  if (usual) plot.line([[0, usual], [dates.length, usual]], "usual");
  chances.forEach((row, at) => plot.series(row, `thin series-${at}`));
  plot.line([[frame - start + 0.5, 0], [frame - start + 0.5, top]], "chosen");
  const keys = layers.map(({ ahead }, at) => [`stroke series-${at}`, layers.length > 1 ? ahead : "forecast"]);
  return [plot.node, legend([...keys, ...(usual ? [["stroke usual", "usual"]] : []), ["event", "event"], ["gap", "not known"]])];
}

// A sentence on one forecast, and its reasons. timeline.py describes `why`.
function explain(track, place, layer, frame) {
  const { chance, event } = cellOf(layer, frame, place);
  const [usual, ...reasons] = layer.why[`${frame} ${place}`] ?? [null];
  const date = track.dates[frame];
  const figures = chance === null ? "no forecast" : `${percent(chance)} chance, forecast ${layer.ahead}${usual === null ? "" : `; usually ${percent(usual)}`}`;
  const sentence = html("p", {}, `${date}: ${figures}. ${event === null ? "" : event ? "An event happened." : "No event happened."}`);
  if (chance === null) return [sentence];
  const lacking = "This page has no reasons for it. A backtest keeps none, and forecasts.csv has those of every forecast issued.";
  const list = html("ul", { class: "reasons" }, ...reasons.map((reason) => html("li", {}, reason)));
  return [sentence, ...(reasons.length ? [html("p", { class: "caption" }, `Why, for ${date}`), list] : [html("p", { class: "quiet" }, lacking)])];
}

// Returns the panel. By default it tells of the forecast in the table.
function showPlace(track, place, layer = track.leads[track.latest[0]], frame = track.latest[1]) {
  const section = sectionOf(track);
  if (!section) return null;
  const entries = all("tbody", section);
  const chosen = entries.find((entry) => entry.dataset.place === page.places[place]);
  for (const entry of entries) entry.querySelector("button").setAttribute("aria-pressed", entry === chosen);

  const chart = html("div");
  const panel = section.querySelector(".place");
  panel.hidden = false;
  panel.replaceChildren(html("h4", {}, shorten(page.places[place], 60)), ...explain(track, place, layer, frame), chart);
  keepDrawn(chart, (width) => drawForecasts(track, place, Number(chosen?.dataset.usual ?? 0), frame, width));

  const keywords = all("[data-country]", section);
  const own = keywords.find((block) => block.dataset.country === (page.countries[place] ?? ""));
  for (const block of keywords) block.hidden = Boolean(own) && block !== own;
  return panel;
}

function startPlaces(track) {
  const section = sectionOf(track);
  if (!section || !page.places.length) return;
  const entries = all("tbody", section);
  const placeOf = (entry) => Math.max(0, page.places.indexOf(entry?.dataset.place));
  for (const entry of entries) {
    makeButton(entry.rows[0].cells[0], () => showPlace(track, placeOf(entry)).scrollIntoView({ block: "nearest" }));
  }
  showPlace(track, placeOf(entries[0]));
}
