// The map, the grid of places without coordinates, and the date slider.

const SHADES_FROM = [0, 0.02, 0.05, 0.1, 0.25, 0.5, 0.75];
const MOST_NAMED_TILES = 120;
const MOST_LISTED_ALERTS = 3;

const shadeOf = (chance) => (chance === null ? "none" : SHADES_FROM.findLastIndex((from) => chance >= from));

// Each function below adds its places to `spots`: a node to shade, and on the map the point to mark.
function drawView({ box: [x, y, width, height], land, states, label: name, spots: places }, spots) {
  const view = svg("svg", { x, y, width, height, viewBox: `${x} ${y} ${width} ${height}` });
  view.append(
    svg("rect", { x, y, width, height, class: name ? "sea inset" : "sea" }),
    svg("path", { d: land, class: "land" }),
    svg("path", { d: states, class: "states" }),
  );
  const radius = Math.max(3, Math.min(9, 130 / Math.sqrt(page.places.length)));
  const outlinesFirst = [...places].sort((a, b) => b.length - a.length);
  for (const [place, cx, cy, d] of outlinesFirst) {
    const node = d ? svg("path", { d }) : svg("circle", { cx, cy, r: radius, style: `--edge: ${radius / 12}` });
    spots[place] = { node: view.appendChild(node), x: cx, y: cy, radius };
  }
  if (name) view.append(label(x + 6, y + height - 7, shorten(name, 18), "start", "inset-name"));
  return view;
}

function drawGrid(spots) {
  const unplaced = [...page.places.keys()].filter((place) => !spots[place]);
  const named = unplaced.length <= MOST_NAMED_TILES;
  byId("map-grid").classList.toggle("named", named);
  if (page.map && unplaced.length) byId("map-grid").append(html("p", { class: "quiet" }, "Without coordinates"));
  const order = new Intl.Collator("en", { numeric: true });
  for (const place of unplaced.sort((a, b) => order.compare(page.places[a], page.places[b]))) {
    spots[place] = { node: byId("map-grid").appendChild(html("span", {}, named ? shorten(page.places[place], 60) : "")) };
  }
}

function drawMapLegend(layer) {
  const step = (from, shade) => html("span", {}, html("i", { class: `shade-${shade}` }), percent(from));
  const scale = html("span", { class: "scale", role: "img", "aria-label": "Stronger blue is a higher chance" }, ...SHADES_FROM.map(step));
  const keys = layer ? [scale, ...legendKeys([["shade-none", "no forecast"], ["happened", "event happened"]])] : [];
  byId("map-legend").replaceChildren(...keys, ...legendKeys(page.alerts.length ? [["ring", "alert"], ["ring past", "recent alert"]] : []));
}

// A strip above the slider that shows where to look: the mean chance on each date, or else its number of alerts.
function drawCourse(track, layer) {
  const risk = (frame) => page.places.reduce((sum, _, place) => sum + cellOf(layer, frame, place).chance, 0);
  const alerts = ([first, last]) => page.alerts.filter(({ period }) => first <= period && period <= last).length;
  const values = track.spans.map((span, frame) => (layer ? risk(frame) : alerts(span)));
  const top = Math.max(...values) || 1;
  const d = values.map((value, frame) => `M${frame - 0.5} 1v${-value / top}h1V1z`).join("");
  const strip = { viewBox: `0 0 ${values.length - 1} 1`, preserveAspectRatio: "none", "aria-hidden": true };
  return svg("svg", strip, svg("path", { d, class: `bars ${layer ? "shade-2" : "event"}` }));
}

function listAlerts(alerts) {
  const item = ({ id, when, text }) => {
    const link = byId(`alert-${id}`) ? html("a", { href: `#alert-${id}` }, text) : text;
    return html("li", {}, html("span", { class: "quiet" }, `${when} `), link);
  };
  const items = alerts.slice(0, MOST_LISTED_ALERTS).map(item);
  if (alerts.length > items.length) items.push(html("li", { class: "quiet" }, `and ${alerts.length - items.length} more`));
  byId("map-alerts").replaceChildren(html("ul", {}, ...items));
}

class PlaceMap {
  constructor() {
    this.spots = [];
    this.sites = [];
    for (const [site, x, y] of page.map?.views.flatMap(({ sites }) => sites) ?? []) this.sites[site] = { x, y, name: page.sites[site] };
    this.marks = svg("g", { class: "marks" });
    this.slider = byId("map-slider");
    if (page.map) {
      const drawing = canvas(page.map.width, page.map.height, "Map of forecasts and alerts. The tables below list them.");
      byId("map-drawing").append(fill(drawing, {}, [...page.map.views.map((view) => drawView(view, this.spots)), this.marks]));
    }
    drawGrid(this.spots);
    this.spots.forEach(({ node }, place) => (node.dataset.spot = place));

    const choices = page.tracks.flatMap((track) => (track.leads.length ? track.leads.map((layer) => [track, layer]) : [[track]]));
    const select = byId("map-layer");
    select.append(...choices.map(([track, layer]) => html("option", {}, layer ? `Chance of ${track.label}, ${layer.ahead}` : "Alerts")));
    select.disabled = choices.length === 1;
    select.addEventListener("change", () => this.choose(...choices[select.selectedIndex]));
    this.slider.addEventListener("input", () => this.show());
    addTip(byId("map"), ({ target }) => target.dataset.spot && this.describe(Number(target.dataset.spot)));
    byId("map").addEventListener("click", ({ target }) => target.dataset.spot && this.open(Number(target.dataset.spot)));
    this.choose(...choices[0]);
  }

  // Starts at the layer's latest forecast.
  choose(track, layer) {
    Object.assign(this, { track, layer });
    const hasForecast = (_, frame) => this.spots.some((_, place) => cellOf(layer, frame, place).chance !== null);
    const latest = layer ? track.dates.findLastIndex(hasForecast) : -1;
    this.slider.max = track.dates.length - 1;
    this.slider.value = latest < 0 ? this.slider.max : latest;
    this.slider.parentNode.hidden = track.dates.length === 1;
    byId("map-first").textContent = track.dates[0];
    byId("map-last").textContent = track.dates.at(-1);
    byId("map-course").replaceChildren(drawCourse(track, layer));
    drawMapLegend(layer);
    this.show();
  }

  cell(place) {
    return this.layer ? cellOf(this.layer, this.slider.valueAsNumber, place) : { chance: null, event: null };
  }

  show() {
    const frame = this.slider.valueAsNumber;
    const [first, last] = this.track.spans[frame];
    const alerts = page.alerts.filter(({ period }) => Math.min(first, last - page.recent + 1) <= period && period <= last);
    this.alerts = alerts.filter(({ id }, at) => alerts.findIndex((other) => other.id === id) === at);
    const current = this.alerts.filter(({ period }) => period >= first);
    const alerted = new Set(current.flatMap(({ places }) => places));
    const lately = new Set(this.alerts.map(({ places }) => places[0]));
    const marks = [];
    this.spots.forEach(({ node, x, y, radius }, place) => {
      const { chance, event } = this.cell(place);
      const states = [event && "has-event", alerted.has(place) ? "has-alert" : lately.has(place) && "had-alert"];
      node.setAttribute("class", ["spot", `shade-${shadeOf(chance)}`, ...states.filter(Boolean)].join(" "));
      if (radius && event) marks.push(svg("circle", { cx: x, cy: y, r: radius / 2, class: "happened" }));
    });
    const rings = new Map();
    for (const alert of [...this.alerts].reverse()) {
      const points = this.pointsOf(alert);
      const isPast = alert.period < first;
      for (const { x, y } of points.slice(0, isPast ? 1 : undefined)) rings.set(`${x} ${y}`, { x, y, past: isPast ? " past" : "" });
    }
    for (const { x, y, past } of rings.values()) {
      marks.push(...["halo", "ring"].map((style) => svg("circle", { cx: x, cy: y, r: 16, class: style + past })));
    }
    this.marks.replaceChildren(...marks, ...this.names(current.length ? current : this.alerts));
    byId("map-date").textContent = this.track.dates[frame];
    this.slider.setAttribute("aria-valuetext", this.track.dates[frame]);
    listAlerts(this.alerts);
  }

  // Where an alert is marked: at its site, or else at each of its places, the strongest first.
  pointsOf({ site, places }) {
    const drawn = places.map((place) => ({ ...this.spots[place], name: page.places[place] })).filter(({ radius }) => radius);
    return this.sites[site] ? [this.sites[site]] : drawn;
  }

  // The name of each alert's first point, unless it would cover that of a stronger alert.
  names(alerts) {
    const named = [];
    for (const { x, y, name } of alerts.slice(0, MOST_LISTED_ALERTS).flatMap((alert) => this.pointsOf(alert).slice(0, 1))) {
      const crowded = named.some((other) => Math.abs(other.x - x) < 220 && Math.abs(other.y - y) < 40);
      if (!crowded) named.push({ x, y, name: shorten(name, 24) });
    }
    const anchor = (x) => (x < 130 ? "start" : x > page.map.width - 130 ? "end" : "middle");
    return named.map(({ x, y, name }) => label(x, y < 60 ? y + 42 : y - 25, name, anchor(x)));
  }

  describe(place) {
    const { chance, event } = this.cell(place);
    const alerts = this.alerts.filter(({ places }) => places.includes(place)).map(({ when, text }) => `Alert, ${when}, ${text}`);
    const heading = shorten(page.places[place], 60) + (chance === null ? "" : `: ${percent(chance)}`);
    return [heading, event && "An event happened", ...alerts].filter(Boolean).join("\n");
  }

  // Goes to the place's alert, or else to its forecasts.
  open(place) {
    const alert = this.alerts.find(({ id, places }) => places.includes(place) && byId(`alert-${id}`));
    if (alert) revealAlert(`alert-${alert.id}`);
    const target = alert ? byId(`alert-${alert.id}`) : this.layer && showPlace(this.track, place);
    target?.scrollIntoView({ block: "nearest" });
  }
}
