// The map, the grid of places without coordinates, and the date slider.

const SHADES_FROM = [0, 0.02, 0.05, 0.1, 0.25, 0.5, 0.75];
const MOST_NAMED_TILES = 120;
const MOST_LISTED_ALERTS = 3;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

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
    const node = d ? svg("path", { d }) : svg("circle", { cx, cy, r: radius });
    if (!d) node.style.setProperty("--outline", radius / 12);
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

function drawMapLegend(track, layer) {
  const step = (from, shade) => html("span", {}, html("i", { class: `shade-${shade}` }), percent(from));
  const scale = html("span", { class: "scale", role: "img", "aria-label": "Stronger blue is a higher chance" }, ...SHADES_FROM.map(step));
  const keys = layer ? [scale, ...legendKeys([["shade-none", "no forecast"], ["happened", "event happened"]])] : [];
  if (layer && Object.keys(track.raised).length) keys.push(...legendKeys([["is-raised", "raised at some lead"]]));
  if (track.arrived.includes(0)) keys.push(...legendKeys([["no-posts", "gap in the posts"]]));
  byId("map-legend").replaceChildren(...keys, ...legendKeys(page.alerts.length ? [["ring", "alert"], ["ring past", "recent alert"]] : []));
}

// A strip above the slider that shows where to look: the mean chance on each date, or else its number of alerts.
// Gaps have its full height.
function drawCourse(track, layer) {
  const risk = (frame) => page.places.reduce((sum, _, place) => sum + cellOf(layer, frame, place).chance, 0);
  const alerts = ([first, last]) => page.alerts.filter(({ period }) => first <= period && period <= last).length;
  const values = track.spans.map((span, frame) => (layer ? risk(frame) : alerts(span)));
  const top = Math.max(...values) || 1;
  const bars = (heights, style) =>
    svg("path", { d: heights.map((height, frame) => `M${frame - 0.5} 1v${-height}h1V1z`).join(""), class: `bars ${style}` });
  const strip = { viewBox: `0 0 ${values.length - 1} 1`, preserveAspectRatio: "none", "aria-hidden": true };
  const gaps = bars(track.arrived.map((share) => Number(share === 0)), "no-posts");
  return svg("svg", strip, gaps, bars(values.map((value) => value / top), layer ? "shade-2" : "faint"));
}

// The desk has a page for each alert.
const linkTo = (id) => (page.alertPages ? page.alertPages + id : byId(`alert-${id}`) && `#alert-${id}`);

function listAlerts(alerts) {
  const items = alerts.map(({ id, when, text, dismissed }) => {
    const link = linkTo(id) ? html("a", { href: linkTo(id) }, text) : text;
    return html("li", {}, html("span", { class: "quiet" }, `${when} `), link, dismissed ? ` (marked ${dismissed})` : "");
  });
  const rest = html("ul", {}, ...items.slice(MOST_LISTED_ALERTS));
  byId("map-alerts").replaceChildren(html("ul", {}, ...items.slice(0, MOST_LISTED_ALERTS)), rest);
  if (rest.children.length) foldRest(rest, rest.children.length);
}

// `share` is that of the date's posts which arrived, or null if nearly all did.
function showGap(share) {
  const gap = byId("map-gap");
  gap.hidden = share === null;
  gap.classList.toggle("partial", share > 0);
  const text = share ? `Only ${percent(share)} of this date's posts have arrived.` : "Gap: no posts arrived, so no alert could be raised.";
  gap.firstChild.textContent = gap.hidden ? "" : text;
}

class PlaceMap {
  constructor() {
    this.spots = [];
    this.sites = [];
    for (const [site, x, y] of page.map?.views.flatMap(({ sites }) => sites) ?? []) this.sites[site] = { x, y, name: page.sites[site] };
    this.marks = svg("g", { class: "marks" });
    this.slider = byId("map-slider");
    if (page.map) {
      const drawing = svg("svg", { viewBox: `0 0 ${page.map.width} ${page.map.height}` });
      byId("map-drawing").append(fill(drawing, {}, [...page.map.views.map((view) => drawView(view, this.spots)), this.marks]));
    }
    drawGrid(this.spots);
    this.spots.forEach(({ node }, place) => fill(node, { "data-spot": place, role: "button", tabindex: place ? -1 : 0 }, []));

    const choices = page.tracks.flatMap((track) => (track.leads.length ? track.leads.map((layer) => [track, layer]) : [[track]]));
    const select = byId("map-layer");
    select.append(...choices.map(([track, layer]) => html("option", {}, layer ? `Chance of ${track.label}, ${layer.ahead}` : "Alerts")));
    select.disabled = choices.length === 1;
    select.addEventListener("change", () => this.choose(...choices[select.selectedIndex]));
    this.slider.addEventListener("input", () => this.show());
    addTip(byId("map"), ({ target }) => target.dataset.spot && this.describe(Number(target.dataset.spot)));
    byId("map").addEventListener("click", ({ target }) => target.dataset.spot && this.open(Number(target.dataset.spot)));
    byId("map").addEventListener("keydown", (event) => event.target.dataset.spot && this.press(event));
    // It starts at the lead that heads the table of the first topic with a raised forecast.
    const first = page.tracks.find(({ raised }) => Object.keys(raised ?? {}).length) ?? page.tracks[0];
    select.selectedIndex = choices.findIndex(([track, layer]) => track === first && layer === first.leads[first.latest?.[0]]);
    this.choose(...choices[select.selectedIndex]);
  }

  // The map is one stop of the Tab key. An arrow moves to the nearest place that way, and a letter to the next so named.
  press(event) {
    const { key, target } = event;
    const place = Number(target.dataset.spot);
    if (event.ctrlKey || event.metaKey || event.altKey || !(key in ARROWS || key === "Enter" || key.length === 1)) return;
    event.preventDefault();
    if (key === "Enter" || key === " ") return this.open(place);
    const [[east, south], [x, y]] = [ARROWS[key] ?? [], centreOf(target)];
    const costs = this.spots.map(({ node }, other) => {
      if (!(key in ARROWS)) return phraseOf(page.places[other])[0] === phraseOf(key) ? (other > place ? other : other + 1e6) : Infinity;
      const [right, down] = centreOf(node).map((value, axis) => value - [x, y][axis]);
      const ahead = right * east + down * south;
      return ahead > 0.5 ? ahead + 2 * Math.abs(right * south + down * east) : Infinity;
    });
    const least = Math.min(...costs);
    if (least === Infinity) return;
    for (const { node } of this.spots) node.tabIndex = -1;
    fill(this.spots[costs.indexOf(least)].node, { tabindex: 0 }, []).focus();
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
    drawMapLegend(track, layer);
    this.show();
  }

  cell(place) {
    return this.layer ? cellOf(this.layer, this.slider.valueAsNumber, place) : { chance: null, event: null };
  }

  // The leads at which a place is raised, in words, while the map shows the last round.
  raised(place) {
    return this.layer && this.slider.valueAsNumber === this.track.origin + this.layer.lead && this.track.raised[place];
  }

  show() {
    const frame = this.slider.valueAsNumber;
    const [first, last] = this.track.spans[frame];
    const alerts = page.alerts.filter(({ period }) => Math.min(first, last - page.recent + 1) <= period && period <= last);
    const distinct = alerts.filter(({ id }, at) => alerts.findIndex((other) => other.id === id) === at);
    this.alerts = distinct.filter(({ dismissed }) => !dismissed);
    const current = this.alerts.filter(({ period }) => period >= first);
    const alerted = new Set(current.flatMap(({ places }) => places));
    const lately = new Set(this.alerts.map(({ places }) => places[0]));
    const marks = [];
    this.spots.forEach(({ node, x, y, radius }, place) => {
      const { chance, event } = this.cell(place);
      const states = [this.raised(place) && "is-raised", event && "has-event", alerted.has(place) ? "has-alert" : lately.has(place) && "had-alert"];
      node.setAttribute("class", ["spot", `shade-${shadeOf(chance)}`, ...states.filter(Boolean)].join(" "));
      node.setAttribute("aria-label", this.describe(place));
      if (radius && this.raised(place)) marks.push(svg("path", { d: `M${x} ${y - radius}l${0.87 * radius} ${1.5 * radius}h${-1.74 * radius}z`, class: "rise" }));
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
    showGap(this.track.arrived[frame]);
    listAlerts([...this.alerts, ...distinct.filter(({ dismissed }) => dismissed)]);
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
    const gap = this.track.arrived[this.slider.valueAsNumber] === 0;
    return [heading, this.raised(place) && `Raised ${this.raised(place)}`, gap && "No posts arrived", event && "An event happened", ...alerts].filter(Boolean).join("\n");
  }

  // Goes to the place's alert, or else to its forecast of the date that is shown.
  open(place) {
    const alert = this.alerts.find(({ id, places }) => places.includes(place) && byId(`alert-${id}`));
    const panel = this.layer && showPlace(this.track, place, this.layer, this.slider.valueAsNumber);
    if (alert) revealAlert((location.hash = `#alert-${alert.id}`));
    else panel?.scrollIntoView({ block: "nearest" });
  }
}
