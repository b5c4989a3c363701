// What the desk adds to the report's figures and layout.

// Each bar leads to its own posts.
FIGURES.counts = (bars, width, title) => {
  const posts = bars.map((bar) => bar.posts);
  const describe = (at) => (posts[at] === null ? "gap" : amount(posts[at]));
  const options = { width, height: 150, top: roundUp(Math.max(2, ...posts)), format: amount, title };
  const plot = timePlot(bars.map(({ when }) => when), describe, options);
  plot.bands(posts.map((value) => value === null), "gap");
  plot.bars(posts, "placed");
  plot.node.addEventListener("click", ({ clientX }) => {
    const x = clientX - plot.node.getBoundingClientRect().left;
    const bar = bars[Math.floor((x - plot.x(0)) / (plot.x(1) - plot.x(0)))];
    if (bar) location.assign(bar.link);
  });
  return [plot.node, legend(gapKey(posts))];
};

// The map's layer and date go into the address. Beside the queue, it opens at the date of the alerts that are listed,
// and a place filters them.
PlaceMap = class extends PlaceMap {
  constructor() {
    super();
    const [asked, select] = [new URLSearchParams(location.search), byId("map-layer")];
    if ([...select.options].some(({ value }) => value === asked.get("layer"))) {
      select.value = asked.get("layer");
      select.dispatchEvent(new Event("change"));
    }
    const listed = page.opensAt ? this.track.spans.findIndex(([, last]) => last >= page.opensAt) : -1;
    this.slider.value = [this.track.dates.indexOf(asked.get("map")), listed, this.slider.value].find((frame) => frame >= 0);
    this.show();
    byId("map").addEventListener("change", () => {
      const address = new URL(location);
      if (select.length > 1) address.searchParams.set("layer", select.value);
      address.searchParams.set("map", this.track.dates[this.slider.value]);
      history.replaceState(history.state, "", address);
    });
  }

  open(place) {
    if (!byId("queue")) return super.open(place);
    const query = new URLSearchParams(location.search);
    query.set("place", page.places[place]);
    query.delete("page");
    location.assign(`/?${query}`);
  }
};

// A long post shows its first lines, or those around the first word that was searched for.
for (const text of all(".post > p[dir]").filter(({ clientHeight }) => clientHeight > 140)) {
  const more = html("button", { type: "button", class: "link" }, "Show all");
  text.classList.add("folded");
  const below = (text.querySelector("mark")?.getBoundingClientRect().top ?? 0) - text.getBoundingClientRect().top;
  if (byId("words") && below > text.clientHeight) text.scrollTop = below - text.clientHeight / 4;
  text.nextElementSibling.append(" · ", more);
  more.addEventListener("click", () => {
    more.textContent = text.classList.toggle("folded") ? "Show all" : "Show less";
  });
}

// On a phone, filters that are not in use would push the first alert off the screen.
if (matchMedia("(max-width: 600px)").matches) all("details.filters:not(.in-use)").forEach((filters) => (filters.open = false));
