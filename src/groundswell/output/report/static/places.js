// The panel beside a topic's table: one place's values and forecasts, their reasons, and its keywords.

const LEAST_PERIODS = 90; // outcomes to chart, even if there were no forecasts of them
const WEEK = "week of "; // begins the date of a week

const sectionOf = (track) => all(".topic").find((section) => section.dataset.topic === track.topic);

const rounded = (value) => value.toLocaleString("en", Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
const howMany = ([, low, , median, , high]) => `${rounded(median)} (${rounded(low)}\u00a0to\u00a0${rounded(high)})`;

// values.py describes the data. The fan runs level for half a period at each end, so that a single lead has a width.
function drawValues({ dates }, { observed, fan, threshold }, title, width) {
  const numbers = [...observed, threshold, ...fan.flatMap((row) => row.slice(1))];
  const [least, most] = [Math.min(...numbers), Math.max(...numbers)];
  const describe = (at) => {
    const [row, value] = [fan.find(([position]) => position === at), observed[at] ?? null];
    return [value !== null && rounded(value), row && `forecast ${howMany(row)}`].filter(Boolean).join(", ") || "not known";
  };
  const scale = { bottom: least < 0 ? -roundUp(-least) : 0, top: roundUp(most > 0 ? most : 1) };
  const plot = timePlot(dates, describe, { width, height: 200, format: rounded, title, ...scale });
  const moved = ([at, ...quantiles], by) => [at + by, ...quantiles];
  const rows = [moved(fan[0], 0), ...fan.map((row) => moved(row, 0.5)), moved(fan.at(-1), 1)];
  plot.area(rows.map(([x, low, , , , high]) => [x, low, high]), "outer");
  plot.area(rows.map(([x, , low, , high]) => [x, low, high]), "inner");
  if (threshold !== null) plot.line([[0, threshold], [dates.length, threshold]], "threshold");
  plot.line(rows.map(([x, , , median]) => [x, median]), "median");
  plot.series(observed, "thin recorded");
  plot.dots(observed.flatMap((value, at) => (value === null ? [] : [[at + 0.5, value]])), "recorded");
  const bar = threshold === null ? [] : [["stroke threshold", `threshold, ${rounded(threshold)}`]];
  return [plot.node, legend([["recorded", "observed"], ["stroke median", "median"], ["inner", "50%"], ["outer", "95%"], ...bar])];
}

function drawForecasts(track, place, layer, frame, width) {
  const whole = track.dates.map((_, at) => ({ ...cellOf(layer, at, place), usual: layer.why[`${at} ${place}`]?.[0] ?? null }));
  const start = Math.max(0, Math.min(whole.findIndex(({ chance }) => chance !== null), track.dates.length - LEAST_PERIODS, frame));
  const [chances, events, usual] = ["chance", "event", "usual"].map((part) => whole.slice(start).map((cell) => cell[part]));
  const outcome = (event) => (event === null ? "outcome not known" : event ? "an event" : "no event");
  const describe = (at) => (chances[at] === null ? "" : `${percent(chances[at])}, `) + outcome(events[at]);
  const top = Math.min(1, roundUp(Math.max(0.02, ...usual, ...chances)));
  const title = `Forecasts for ${page.places[place]} against what happened`;
  const plot = timePlot(track.dates.slice(start), describe, { width, height: 150, top, format: percent, title });
  plot.bands(events.map((event) => event === null), "gap");
  plot.bands(events, "event");
  plot.line([[frame - start + 0.5, 0], [frame - start + 0.5, top]], "chosen");
  plot.series(usual, "usual");
  plot.series(chances, "thin series-0");
  return [plot.node, legend([["stroke series-0", "chance"], ["stroke usual", "usual"], ["event", "event"], ["gap", "not known"]])];
}

function addChart(panel, caption, draw) {
  panel.append(html("p", { class: "caption" }, caption));
  keepDrawn(panel.appendChild(html("div")), draw);
}

const cells = (tag, texts) => texts.map((text) => html(tag, { class: "number" }, text));

// The last round at every lead. Choosing a date shows its reasons.
function listLeads(track, place, chosenLayer, chosenFrame) {
  const fan = track.values?.places[place]?.fan;
  const rows = track.leads.flatMap((layer) => {
    const frame = track.origin + layer.lead;
    const usual = layer.why[`${frame} ${place}`]?.[0] ?? null;
    if (usual === null) return [];
    const quantiles = fan?.find(([at]) => at === track.values.origin + layer.lead);
    const date = html("th", { scope: "row" }, track.dates[frame].replace(WEEK, "") + (layer.lead ? "" : " (nowcast)"));
    const choose = () => showPlace(track, place, layer, frame).querySelector("[aria-pressed='true']").focus();
    makeButton(date, choose).setAttribute("aria-pressed", layer === chosenLayer && frame === chosenFrame);
    const figures = [percent(cellOf(layer, frame, place).chance), percent(usual), ...(quantiles ? [howMany(quantiles)] : [])];
    return html("tbody", {}, html("tr", {}, date, ...cells("td", figures)));
  });
  const head = html("tr", {}, html("th", {}, track.dates[0].startsWith(WEEK) ? "Week of" : "When"), ...cells("th", ["Chance", "Usual", ...(fan ? ["How many"] : [])]));
  return rows.length > 1 ? [html("table", { class: "leads" }, html("thead", {}, head), ...rows)] : [];
}

// A sentence on one forecast, and the reasons that lead to it from the usual rate. timeline.py describes `why`.
function explain(track, place, layer, frame) {
  const { chance, event } = cellOf(layer, frame, place);
  const [usual, ...steps] = layer.why[`${frame} ${place}`] ?? [null];
  const figures = chance === null ? "no forecast" : `${percent(chance)} chance, forecast ${layer.ahead}${usual === null ? "" : `; usually ${percent(usual)}`}`;
  const sentence = html("p", {}, `${track.dates[frame]}: ${figures}. ${event === null ? "" : event ? "An event happened." : "No event happened."}`);
  if (chance === null) return [sentence];
  const lacking = "This page has no reasons for it. A backtest keeps none, and forecasts.csv has those of every forecast issued.";
  if (!steps.length) return [sentence, html("p", { class: "quiet" }, lacking)];
  if (steps[0][1] === null) return [sentence, html("ul", { class: "reasons" }, ...steps.map(([text]) => html("li", {}, text)))];
  const items = [["usual for the time of year", usual], ...steps].map(([text, reached], at) =>
    html("li", {}, html("span", {}, text), " ", html("span", { class: "number" }, (at ? "→\u00a0" : "") + percent(reached))),
  );
  return [sentence, html("ol", { class: "reasons steps" }, ...items)];
}

const entriesOf = (section) => all(".forecast-table tbody", section);

// Returns the panel. Without a layer and a frame, it tells of the forecast in the table.
function showPlace(track, place, layer, frame) {
  const section = sectionOf(track);
  if (!section) return null;
  const entries = entriesOf(section);
  const chosen = entries.find((entry) => entry.dataset.place === page.places[place]);
  for (const entry of entries) entry.querySelector("button").setAttribute("aria-pressed", entry === chosen);
  layer ??= track.leads.find(({ lead }) => lead === Number(chosen?.dataset.lead)) ?? track.leads[track.latest[0]];
  frame ??= Math.min(track.dates.length - 1, Math.max(0, track.origin + layer.lead));

  const name = shorten(page.places[place], 60);
  const values = track.values?.places[place];
  const title = `Observed and forecast in ${name}`;
  const panel = section.querySelector(".place");
  panel.hidden = false;
  panel.replaceChildren(html("h4", {}, name));
  if (values) addChart(panel, `Observed and forecast: ${track.values.quantity}`, (width) => drawValues(track.values, values, title, width));
  panel.append(...listLeads(track, place, layer, frame), ...explain(track, place, layer, frame));
  addChart(panel, `Chance of an event, ${layer.ahead}`, (width) => drawForecasts(track, place, layer, frame, width));

  const keywords = all("[data-country]", section);
  const own = keywords.find((block) => block.dataset.country === (page.countries[place] ?? ""));
  for (const block of keywords) block.hidden = Boolean(own) && block !== own;
  return panel;
}

function startPlaces(track) {
  const section = sectionOf(track);
  if (!section || !page.places.length) return;
  const entries = entriesOf(section);
  const placeOf = (entry) => Math.max(0, page.places.indexOf(entry?.dataset.place));
  for (const entry of entries) {
    makeButton(entry.rows[0].cells[0], () => showPlace(track, placeOf(entry)).scrollIntoView({ block: "nearest" }));
  }
  showPlace(track, placeOf(entries[0]));
}
