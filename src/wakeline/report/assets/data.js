// Unpacks what contents.py wrote.

async function unpack() {
  const bytes = Uint8Array.from(atob(document.getElementById("data").textContent), (c) => c.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  for (const [name, steps] of Object.entries(data.points)) {
    let total = 0;
    data.points[name] = Float64Array.from(steps, (step) => (total += step));
  }
  for (const name of ["vessels", "anomalies", "trips"]) data[name] = rowsOf(data[name]);

  const typeColours = new Map(data.colours.types);
  const routes = new Map(data.routes.map((route) => [route.route, route]));
  for (const route of data.routes) route.box = boxOf(...route.corridor);
  for (const vessel of data.vessels) {
    const colour = typeColours.get(vessel.predicted_type) ?? data.colours.none;
    Object.assign(vessel, { colour, label: vessel.name ?? vessel.mmsi, first: 0, end: 0, trips: [], anomalies: [] });
  }
  data.points.vessel.forEach((number, i) => {
    const vessel = data.vessels[number];
    if (!vessel.end) vessel.first = i;
    vessel.end = i + 1;
  });
  for (const trip of data.trips) data.vessels[trip.vessel].trips.push({ ...trip, route: routes.get(trip.route) });
  for (const anomaly of data.anomalies) (anomaly.vessel = data.vessels[anomaly.vessel]).anomalies.push(anomaly);

  // The route, if any, of the leg that ends at each point.
  const { x, y, time } = data.points;
  data.points.route = new Array(time.length);
  for (const vessel of data.vessels) {
    vessel.box = boxOf(x.subarray(vessel.first, vessel.end), y.subarray(vessel.first, vessel.end));
    for (let i = vessel.first + 1, next = 0; i < vessel.end; i++) {
      const middle = (time[i - 1] + time[i]) / 2;
      while (vessel.trips[next]?.end < middle) next++;
      if (vessel.trips[next]?.start <= middle) data.points.route[i] = vessel.trips[next].route;
    }
  }
  return data;
}

function rowsOf(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, i) => Object.fromEntries(names.map((name) => [name, columns[name][i]])));
}

function boxOf(xs, ys) {
  const least = (values) => values.reduce((a, b) => (b < a ? b : a), Infinity);
  const most = (values) => values.reduce((a, b) => (b > a ? b : a), -Infinity);
  return [least(xs), least(ys), most(xs), most(ys)];
}

// Text from the input only ever enters the page through here, as text nodes.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function swatch(colour, text, shape = "") {
  const made = element("span", { className: `swatch ${shape}` }, text);
  made.style.setProperty("--colour", colour);
  return made;
}

const byId = (id) => document.getElementById(id);
const when = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ");
const percent = (share) => (share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`);
const count = (number) => number.toLocaleString("en");
