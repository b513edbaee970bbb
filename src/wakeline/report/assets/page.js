// What the tables hold, and what choosing a row does.

const data = await unpack();
await Promise.all(Object.entries(data.plots).map(([id, plot]) => Bokeh.embed.embed_item(plot, id)));
const chart = new Chart(data);
const HOUR = 3600;

const column = (title, key, className, show) => ({ title, className, show, value: key.call ? key : (row) => row[key] });
const words = (reason) => reason.replace("u_turn", "U-turn").replaceAll("_", " ");
const kilometres = (metres) => (metres / 1000).toFixed(metres < 1000 ? 2 : 1);
const tables = new Tables(
  {
    vessels: {
      title: "Vessels",
      rows: data.vessels,
      columns: [
        column("Vessel", "label", "text"),
        column("Declared", "declared_type"),
        column("Predicted", "predicted_type", "", (type, row) => swatch(row.colour, type)),
        column("Confidence", "confidence", "number", percent),
        column("Mismatch", (row) => (row.mismatch ? "yes" : null)),
      ],
      keywords: (row) => [row.mmsi, row.imo, row.mismatch ? "mismatch" : ""],
      alert: (row) => row.mismatch,
    },
    routes: {
      title: "Routes",
      rows: data.routes,
      columns: [
        column("Route", "name", "text", (name, row) => swatch(row.colour, name)),
        column("Transits", "transits", "number", count),
        column("Trips", "trips", "number", count),
        column("Vessels", "vessels", "number", count),
        column("km", "length_m", "number", kilometres),
        column("Knots", "speed", "number", (knots) => knots.toFixed(1)),
      ],
      keywords: (row) => [row.name, row.route],
      alert: () => false,
      empty: data.aboutRoutes,
    },
    anomalies: {
      title: "Anomalies",
      rows: data.anomalies,
      columns: [
        column("Vessel", (row) => row.vessel.label, "text"),
        column("Score", "score", "number", (score) => score.toFixed(2)),
        column("Reason", (row) => words(row.reason)),
        column("Flagged", (row) => (row.flagged ? "yes" : null)),
        column("Worst, UTC", (row) => when(row.time), "text"),
      ],
      keywords: (row) => [row.mmsi, row.reason, row.route, row.explanation],
      alert: (row) => row.flagged,
      empty: "Nothing abnormal was found.",
    },
  },
  choose,
);

function choose(name, row) {
  ({ vessels: showVessel, routes: showRoute, anomalies: showAnomaly })[name](row);
  byId("chart").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function describe(title, ...lines) {
  byId("about").replaceChildren(element("h2", {}, title), ...lines.filter(Boolean).map((line) => element("p", {}, line)));
  byId("speed").classList.toggle("idle", !chart.chosen.vessel);
}

const titleOf = (vessel) => (vessel.name ? `${vessel.name} · ${vessel.mmsi}` : vessel.mmsi);
const reasonOf = (anomaly) => `${words(anomaly.reason)} (score ${anomaly.score.toFixed(2)}): ${anomaly.explanation}`;

function typeOf(vessel) {
  const declared = vessel.declared_type ? `Declares ${vessel.declared_type}` : "Declares no type";
  const moves = vessel.predicted_type ? `moves like ${vessel.predicted_type} (${percent(vessel.confidence)})` : "";
  return `${[declared, moves, vessel.mismatch && "a mismatch", vessel.note].filter(Boolean).join("; ")}.`;
}

function showVessel(vessel) {
  const { time } = data.points;
  const worst = vessel.anomalies.find((anomaly) => anomaly.flagged);
  chart.chosen = { vessel };
  const seen = vessel.end && `Seen ${when(vessel.first_seen)} to ${when(vessel.last_seen)} UTC. The ring marks its last position.`;
  describe(titleOf(vessel), typeOf(vessel), worst && `Flagged for ${reasonOf(worst)}`, seen);
  // The chart opens on the time since the last absence of over a week.
  let since = vessel.end - 1;
  while (since > vessel.first && time[since] - time[since - 1] < 7 * 24 * HOUR) since--;
  drawSpeed(data.points, vessel, [time[since] ?? 0, time[vessel.end - 1] ?? 0], worst);
  vessel.end ? chart.fit(vessel.box) : chart.draw();
}

function showAnomaly(anomaly) {
  const { vessel, time: worst } = anomaly;
  const { x, y, time } = data.points;
  // A ferry's other crossings would hide this one.
  const span = (vessel.end - vessel.first > 300 ? 3 : 24) * HOUR;
  const period = [Math.max(worst - span, vessel.first_seen), Math.min(worst + span, vessel.last_seen)];
  chart.chosen = { vessel, anomaly, period };
  describe(titleOf(vessel), `${anomaly.flagged ? "Flagged for" : "Below the threshold:"} ${reasonOf(anomaly)}`, typeOf(vessel));
  drawSpeed(data.points, vessel, period, anomaly);
  let reach = 3000;
  for (let i = vessel.first; i < vessel.end; i++) {
    if (Math.abs(time[i] - worst) < HOUR) reach = Math.max(reach, Math.abs(x[i] - anomaly.x), Math.abs(y[i] - anomaly.y));
  }
  reach = Math.min(reach, 40000);
  chart.fit([anomaly.x - reach, anomaly.y - reach, anomaly.x + reach, anomaly.y + reach]);
}

function showRoute(route) {
  chart.chosen = { route };
  describe(
    `${route.name} (${route.route})`,
    `${count(route.trips)} trips by ${count(route.vessels)} vessels. ${kilometres(route.length_m)} km long and usually ${count(route.width_m)} m wide.`,
    route.speed != null && `Nine in ten make ${route.speed_low} to ${route.speed_high} knots.`,
  );
  chart.fit(route.box);
}

function clear() {
  chart.chosen = {};
  tables.chosen = null;
  describe("", "Choose a row, or a track on the map.");
  tables.open(tables.name ?? "vessels");
  chart.draw();
}

function colourBy(colouring) {
  byId("colouring").value = chart.colouring = colouring;
  const entries = colouring === "type" ? [...data.colours.types, ["not judged", data.colours.none]] : [["on no route", data.colours.none]];
  byId("legend").replaceChildren(...entries.map(([name, colour]) => swatch(colour, name)), swatch(data.colours.alarm, "flagged", "diamond"));
  chart.draw();
}

chart.plot.on_event("tap", ({ x, y }) => {
  const found = chart.at(x, y);
  if (!found) return clear();
  tables.chosen = found[1];
  tables.open(found[0]);
  choose(...found);
});
for (const name of ["vessels", "routes"]) {
  byId(`${name}-tab`).addEventListener("click", () => {
    clear();
    colourBy(name === "routes" && data.routes.length ? "route" : "type");
  });
}
byId("colouring").onchange = (event) => colourBy(event.target.value);
byId("streets").onchange = (event) => chart.showStreets(event.target.checked);
byId("closer").onclick = () => chart.zoom(0.5);
byId("further").onclick = () => chart.zoom(2);
byId("home").onclick = () => {
  clear();
  chart.fit(data.home);
};
byId("area").hidden = !data.areas.length;
byId("area").append(...data.areas.map(({ name }, value) => element("option", { value }, name)));
byId("area").onchange = ({ target }) => target.value && chart.fit(data.areas[target.value].box);

chart.fit(data.home);
clear();
colourBy("type");
document.body.dataset.ready = true;
