// Axes and marks. Charts are drawn at the width that they are given, so that their text keeps its size.

// Calls `draw(width)` for the node's contents once it is in the layout, and again whenever its width changes, as in print.
function keepDrawn(node, draw) {
  let drawn = 0;
  const redraw = () => {
    if (node.clientWidth && node.clientWidth !== drawn) node.replaceChildren(...draw((drawn = node.clientWidth)));
  };
  redraw();
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(node);
  matchMedia("print").addEventListener("change", redraw);
}

const canvas = (width, height, label) => svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label });
const label = (x, y, text, anchor = "middle", style = "") => svg("text", { x, y, "text-anchor": anchor, class: style }, text);

// A round number, no less than the value, whose half is round too.
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value);
}

class Plot {
  // x runs from 0 to `right`, and y from `bottom` to `top`. `foot` and `side` leave room for labels.
  constructor({ width, height, right, top, format, title, bottom = 0, foot = 22, side = 0 }) {
    const levels = [bottom, bottom ? 0 : top / 2, top];
    const left = side + 10 + 7.5 * Math.max(...levels.map((value) => format(value).length));
    this.x = (value) => left + ((width - left - 4) * value) / right;
    this.y = (value) => 8 + (height - foot - 8) * ((top - value) / (top - bottom));
    Object.assign(this, { right, top, bottom, node: canvas(width, height, title) });
    for (const value of levels) {
      this.line([[0, value], [right, value]], "grid");
      this.node.append(label(left - 6, this.y(value) + 4, format(value), "end"));
    }
  }

  // A null y breaks the line, and a point on its own shows as a dot.
  line(points, style) {
    const runs = [[]];
    for (const [x, y] of points) y === null ? runs.push([]) : runs.at(-1).push([x, y]);
    const joined = runs.map((run) => run.map(([x, y], at) => `${at ? "L" : "M"}${this.x(x)} ${this.y(y)}`).join(""));
    this.node.append(svg("path", { d: joined.join(""), class: `line ${style}` }));
    this.dots(runs.filter((run) => run.length === 1).flat(), style);
  }

  dots(points, style) {
    for (const [x, y] of points) this.node.append(svg("circle", { cx: this.x(x), cy: this.y(y), r: 3, class: `dot ${style}` }));
  }

  // A bar for each value that is not null; value i spans x from i to i + 1.
  bars(values, style, gap = 0.15) {
    const step = this.x(1) - this.x(0);
    const width = step > 4 ? step * (1 - gap) : step;
    const bar = (value, at) => (value ? `M${this.x(at + 0.5) - width / 2} ${this.y(0)}V${this.y(value)}h${width}V${this.y(0)}z` : "");
    this.node.append(svg("path", { d: values.map(bar).join(""), class: `bars ${style}` }));
  }

  // Shades the periods that are true.
  bands(flags, style) {
    this.bars(flags.map((flag) => (flag ? this.top : null)), style, 0);
  }

  // The area between the second and the third number of each row, whose first is its x.
  area(rows, style) {
    const corners = [...rows, ...rows.map(([x, , y]) => [x, y]).reverse()];
    this.node.append(svg("polygon", { points: corners.map(([x, y]) => `${this.x(x)},${this.y(y)}`).join(" "), class: `bars ${style}` }));
  }

  series(values, style) {
    this.line(values.map((value, at) => [at + 0.5, value]), style);
  }

  // Labels along the x axis: at the start, if there is room in the middle, and at the end.
  ticks(first, middle, last) {
    const [start, end, y] = [this.x(0), this.x(this.right), this.y(this.bottom) + 16];
    if (first !== last) this.node.append(label(start, y, first, "start"));
    if (end - start > 30 * middle.length && middle !== first) this.node.append(label((start + end) / 2, y, middle));
    this.node.append(label(end, y, last, "end"));
  }
}

// A plot with a slot for each date. `describe(index)` words the tip of the one under the pointer.
function timePlot(dates, describe, options) {
  const plot = new Plot({ right: dates.length, ...options });
  plot.ticks(dates[0], dates[(dates.length - 1) >> 1], dates.at(-1));
  addTip(plot.node, (event) => {
    const x = event.clientX - plot.node.getBoundingClientRect().left;
    const at = Math.floor((x - plot.x(0)) / (plot.x(1) - plot.x(0)));
    return dates[at] && `${dates[at]}: ${describe(at)}`;
  });
  return plot;
}

const legend = (entries) => html("div", { class: "legend" }, ...legendKeys(entries));
