// Fills the Bokeh models of plots.py with what is in view.

const model = (name) => Bokeh.documents.map((each) => each.get_model_by_name(name)).find(Boolean);
const overlaps = (a, b) => a[0] <= b[2] && a[2] >= b[0] && a[1] <= b[3] && a[3] >= b[1];
const MOST_MARKS = 150; // the worst in view; zooming in shows the rest
const EARTH_RADIUS = 6378137;

function fill(name, rows) {
  const source = model(name);
  source.data = Object.fromEntries(source.columns().map((column) => [column, rows.map((row) => row[column])]));
}

class Chart {
  constructor(data) {
    Object.assign(this, { data, plot: model("map"), colouring: "type", chosen: {} });
    let pending;
    this.plot.x_range.change.connect(() => {
      clearTimeout(pending);
      pending = setTimeout(() => this.draw(), 120);
    });
    new ResizeObserver(() => this.zoom(1)).observe(byId("map"));
  }

  get box() {
    const { x_range: x, y_range: y } = this.plot;
    return [x.start, y.start, x.end, y.end];
  }

  get pixel() {
    return (this.box[2] - this.box[0]) / byId("map").clientWidth;
  }

  centre(x, y, pixel) {
    const [dx, dy] = [(pixel * byId("map").clientWidth) / 2, (pixel * byId("map").clientHeight) / 2];
    this.plot.x_range.setv({ start: x - dx, end: x + dx });
    this.plot.y_range.setv({ start: y - dy, end: y + dy });
    this.draw();
  }

  fit([left, bottom, right, top]) {
    const pixel = Math.max((right - left) / byId("map").clientWidth, (top - bottom) / byId("map").clientHeight);
    this.centre((left + right) / 2, (bottom + top) / 2, Math.max(1.3 * pixel, 4));
  }

  zoom(factor) {
    const [left, bottom, right, top] = this.box;
    this.centre((left + right) / 2, (bottom + top) / 2, this.pixel * factor);
  }

  // One path for each colour, without the points that fall on the same pixel.
  paths(vessels, colourOf, keep = () => true) {
    const { x, y, joined } = this.data.points;
    const [paths, pixel] = [new Map(), this.pixel];
    for (const vessel of vessels) {
      let path = null;
      for (let i = vessel.first + 1; i < vessel.end; i++) {
        const colour = joined[i] && keep(i) ? colourOf(vessel, i) : null;
        if (colour && !paths.has(colour)) paths.set(colour, { xs: [], ys: [], colour });
        if (colour && paths.get(colour) !== path) {
          paths.get(colour).xs.push(NaN, x[i - 1]);
          paths.get(colour).ys.push(NaN, y[i - 1]);
        }
        path = paths.get(colour);
        if (path && Math.abs(x[i] - path.xs.at(-1)) + Math.abs(y[i] - path.ys.at(-1)) > pixel) {
          path.xs.push(x[i]);
          path.ys.push(y[i]);
        }
      }
    }
    return [...paths.values()].sort((a, b) => b.xs.length - a.xs.length);
  }

  draw() {
    const { data, box, pixel, chosen } = this;
    const { x, y } = data.points;
    const [byRoute, focused] = [this.colouring === "route", chosen.vessel || chosen.route];
    const vessels = data.vessels.filter((vessel) => overlaps(vessel.box, box));
    const colourOf = byRoute ? (_, i) => data.points.route[i]?.colour ?? data.colours.none : (vessel) => vessel.colour;
    const paths = this.paths(vessels, colourOf);
    const crowd = paths.reduce((sum, path) => sum + path.xs.length, 0);
    const alpha = focused ? 0.18 : byRoute ? 0.3 : crowd > 20000 ? 0.6 : 0.85;
    fill("tracks", paths.map((path) => ({ ...path, width: 1, alpha })));
    const last = (vessel) => ({ x: x[vessel.end - 1], y: y[vessel.end - 1], colour: vessel.colour });
    const tiny = ({ box }) => box[2] - box[0] + box[3] - box[1] < 4 * pixel;
    const dotted = (vessel) => tiny(vessel) && (vessel.predicted_type || vessels.length < 1500);
    fill("berths", focused || byRoute ? [] : vessels.filter(dotted).map(last));
    // A picture stays for as long as its pixels are too small to see.
    const sharp = data.backdrop.filter((picture) => picture.pixel < 3 * pixel && picture.w > 150 * pixel);
    fill("backdrop", byId("streets").checked ? [] : sharp);

    const shown = (route) => byRoute && overlaps(route.box, box);
    const routes = chosen.route ? [chosen.route] : data.routes.filter(shown).reverse();
    const lineOf = (route) => ({ xs: route.line[0], ys: route.line[1], colour: route.colour });
    fill("corridors", routes.map((route) => ({ xs: route.corridor[0], ys: route.corridor[1], colour: route.colour })));
    fill("routes", routes.map((route) => ({ ...lineOf(route), width: chosen.route ? 3.5 : 2, alpha: chosen.vessel ? 0.3 : 1 })));

    const during = (i) => !chosen.period || (data.points.time[i] >= chosen.period[0] && data.points.time[i - 1] <= chosen.period[1]);
    const own = chosen.vessel ? this.paths([chosen.vessel], (vessel) => vessel.colour, during) : [];
    fill("halo", own.map((path) => ({ ...path, colour: "#222", width: 5, alpha: 1 })));
    fill("chosen", own.map((path) => ({ ...path, width: 2.5, alpha: 1 })));
    fill("arrows", (chosen.vessel ? own : routes.map(lineOf)).flatMap((line) => this.arrows(line)));
    const marked = chosen.vessel ? chosen.vessel.anomalies : data.anomalies;
    const marks = marked.filter((each) => (each.flagged || each === chosen.anomaly) && overlaps([each.x, each.y, each.x, each.y], box));
    fill("anomalies", marks.slice(0, MOST_MARKS).map(({ x, y }) => ({ x, y, size: marks.length > 40 ? 9 : 15 })));
    fill("moment", chosen.anomaly ? [chosen.anomaly] : chosen.vessel?.end ? [last(chosen.vessel)] : []);
    this.drawScale();
  }

  arrows({ xs, ys, colour }) {
    const [arrows, gap, box] = [[], 170 * this.pixel, this.box];
    for (let i = 1, run = 0.75 * gap; i < xs.length && arrows.length < 40; i++) {
      const [dx, dy] = [xs[i] - xs[i - 1], ys[i] - ys[i - 1]];
      const [x, y] = [xs[i] - dx / 2, ys[i] - dy / 2];
      run += Math.hypot(dx, dy) || 0;
      if (run >= gap && overlaps([x, y, x, y], box)) {
        arrows.push({ x, y, colour, angle: Math.atan2(dy, dx) - Math.PI / 2 });
        run = 0;
      }
    }
    return arrows;
  }

  drawScale() {
    const metres = this.pixel / Math.cosh((this.box[1] + this.box[3]) / 2 / EARTH_RADIUS);
    const power = 10 ** Math.floor(Math.log10(110 * metres));
    const length = power * [5, 2, 1].find((step) => step * power <= 110 * metres);
    byId("scale").textContent = length < 1000 ? `${length} m` : `${count(length / 1000)} km`;
    byId("scale").style.width = `${length / metres}px`;
    byId("map").dataset.view = this.box.map(Math.round);
  }

  // What a click at a place on the map meant, as a table's name and a row of it.
  at(px, py) {
    const { x, y, joined, vessel, route } = this.data.points;
    let [nearest, found] = [10 * this.pixel, null];
    const anomaly = this.data.anomalies.find((each) => each.flagged && Math.hypot(each.x - px, each.y - py) < nearest);
    if (anomaly) return ["anomalies", anomaly];
    for (let i = 0; i < x.length; i++) {
      const [dx, dy] = joined[i] ? [x[i - 1] - x[i], y[i - 1] - y[i]] : [0, 0];
      const share = Math.min(Math.max(((px - x[i]) * dx + (py - y[i]) * dy) / (dx * dx + dy * dy || 1), 0), 1);
      const apart = Math.hypot(x[i] + share * dx - px, y[i] + share * dy - py);
      if (apart < nearest) [nearest, found] = [apart, i];
    }
    if (found === null) return null;
    return this.colouring === "route" && route[found] ? ["routes", route[found]] : ["vessels", this.data.vessels[vessel[found]]];
  }

  showStreets(wanted) {
    model("tiles").url = `${this.data.streets}/{Z}/{X}/{Y}.png`;
    model("streets").visible = wanted;
    byId("attribution").hidden = !wanted;
    this.draw();
  }
}

function drawSpeed({ time, sog, joined }, vessel, period, anomaly) {
  const points = [];
  for (let i = vessel.first; i < vessel.end; i++) {
    if (!joined[i] || (time[i] - time[i - 1] > 7200 && Math.abs(sog[i] - sog[i - 1]) > 10)) points.push({ x: NaN, y: NaN });
    points.push({ x: 1000 * time[i], y: sog[i] < 0 ? NaN : sog[i] / 10 });
  }
  fill("speeds", points);
  fill("worst", anomaly ? [{ x: 1000 * anomaly.time }] : []);
  const [start, end] = period.map((seconds) => 1000 * seconds);
  const fastest = points.reduce((most, { x, y }) => (x >= start && x <= end && y > most ? y : most), 5);
  model("speed").x_range.setv({ start: start - 60000, end: end + 60000 });
  model("speed").y_range.setv({ start: 0, end: 1.1 * fastest });
}
