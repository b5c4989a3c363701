// The figures that templates ask for. Each takes its data, a width and a title, and returns its nodes.

const gapKey = (values) => (values.includes(null) ? [["gap", "gap"]] : []);

function drawHistory({ dates, observed, expected }, width, title) {
  const describe = (at) => (observed[at] === null ? "gap" : `${amount(observed[at])}, expected ${expected[at] ?? "unknown"}`);
  const top = roundUp(Math.max(2, ...observed, ...expected));
  const plot = timePlot(dates, describe, { width, height: 160, top, format: amount, title });
  plot.bands(observed.map((value) => value === null), "gap");
  plot.bars(observed, "observed");
  plot.series(expected, "usual");
  return [plot.node, legend([["observed", "observed"], ["stroke usual", "expected"], ...gapKey(observed)])];
}

// The nodes stand on an ellipse, with their names outside it.
function drawWeb({ nodes, edges }, width, title) {
  const height = 180;
  const across = Math.min(80, width / 2 - 105);
  const points = nodes.map((_, at) => {
    const angle = (2 * Math.PI * at) / nodes.length;
    return { x: width / 2 + across * Math.sin(angle), y: height / 2 - 66 * Math.cos(angle), side: Math.sin(angle) };
  });
  const most = Math.max(1, ...edges.map((edge) => edge[2]));
  const drawing = canvas(width, height, `${title}: ${nodes.map(([name]) => name).join(", ")}`);
  for (const [one, other, authors] of edges) {
    const [from, to] = [points[one], points[other]];
    const d = `M${from.x} ${from.y}Q${(from.x + to.x + width) / 4} ${(from.y + to.y + height) / 4} ${to.x} ${to.y}`;
    drawing.append(svg("path", { d, class: "edge", "stroke-width": 0.6 + (3 * authors) / most }));
  }
  nodes.forEach(([name, isPlace], at) => {
    const { x, y, side } = points[at];
    const style = isPlace ? "node is-place" : "node";
    const text = shorten(name, 14);
    drawing.append(
      isPlace ? svg("rect", { x: x - 5.5, y: y - 5.5, width: 11, height: 11, class: style }) : svg("circle", { cx: x, cy: y, r: 4.5, class: style }),
      Math.abs(side) < 0.1
        ? label(x, y < height / 2 ? y - 11 : y + 19, text, "middle", style)
        : label(x + 10 * Math.sign(side), y + 4, text, side > 0 ? "start" : "end", style),
    );
  });
  return [drawing];
}

function drawKeywords({ dates, terms }, width, title) {
  const [left, row] = [104, 16];
  const step = (width - left) / dates.length;
  const foot = terms.length * row + 14;
  const drawing = canvas(width, foot + 4, `${title}: ${terms.map(([term]) => term).join(", ")}`);
  terms.forEach(([term, ranks], line) => {
    drawing.append(label(left - 8, line * row + 11, shorten(term, 15), "end", "node"));
    ranks.forEach((rank, at) => {
      const shade = rank === null ? "none" : 6 - [1, 3, 6, 10, Infinity].findIndex((worst) => rank <= worst);
      const cell = { x: left + at * step, y: line * row, width: step - 1.5, height: row - 2, rx: 2, class: `cell shade-${shade}` };
      drawing.append(svg("rect", cell, svg("title", {}, `${term}, ${dates[at]}: ${rank ? `rank ${rank}` : "not a keyword"}`)));
    });
  });
  if (dates.length > 1 && width - left > 14 * dates[0].length) drawing.append(label(left, foot, dates[0], "start"));
  drawing.append(label(width, foot, dates.at(-1), "end"));
  return [drawing];
}

function drawCurve({ lines, x, y, diagonal, dots }, width, title) {
  const plot = new Plot({ width, height: 230, right: 1, top: 1, format: percent, title, foot: 38, side: 12 });
  plot.ticks("0%", "50%", "100%");
  plot.node.append(label(plot.x(0.5), 226, x), fill(label(-plot.y(0.5), 10, y), { transform: "rotate(-90)" }, []));
  if (diagonal) plot.line([[0, 0], [1, 1]], "grid");
  let models = 0;
  const styles = lines.map(({ name }) => (["base-rate", "random"].includes(name) ? "usual" : `series-${models++}`));
  lines.forEach(({ points }, at) => {
    plot.line(points, styles[at]);
    if (dots) plot.dots(points, styles[at]);
  });
  return [plot.node, legend(lines.map(({ name }, at) => [`stroke ${styles[at]}`, name]))];
}

function drawVolume({ dates, posts, placed }, width, title) {
  const describe = (at) => (posts[at] === null ? "gap" : `${amount(posts[at])} posts, ${amount(placed[at])} placed`);
  const plot = timePlot(dates, describe, { width, height: 170, top: roundUp(Math.max(2, ...posts)), format: amount, title });
  plot.bands(posts.map((value) => value === null), "gap");
  plot.bars(posts, "unplaced");
  plot.bars(placed, "placed");
  return [plot.node, legend([["placed", "placed"], ["unplaced", "not placed"], ...gapKey(posts)])];
}

const FIGURES = { history: drawHistory, web: drawWeb, keywords: drawKeywords, curve: drawCurve, volume: drawVolume };

function startFigure(node) {
  const content = JSON.parse(node.textContent);
  keepDrawn(node, (width) => FIGURES[node.dataset.figure](content, width, node.dataset.label));
}
