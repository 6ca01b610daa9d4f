// The rows of an embedding as labelled points, which glide from one recorded frame to the next.
import { h, svg } from "./kit.js";
import { mountPlayer } from "./playback.js";

const MAP_HEIGHT = 360;
const MAP_MARGIN = 44;
const LINE = 14; // The height of a label.
const MARKS = ["●", "■", "▲", "◆", "▼"];

/** One scale for both axes and all frames, so that distances can be compared. */
function scaleFor(trace, width) {
  const all = trace.steps.flatMap((step) => step.points);
  const [xs, ys] = [0, 1].map((axis) => all.map((point) => point[axis]));
  const span = (values) => Math.max(...values) - Math.min(...values) || 1e-9;
  const middle = (values) => (Math.max(...values) + Math.min(...values)) / 2;
  const unit = Math.min((width - 2 * MAP_MARGIN) / span(xs), (MAP_HEIGHT - MAP_MARGIN) / span(ys));
  const [left, top] = [width / 2 - unit * middle(xs), MAP_HEIGHT / 2 + unit * middle(ys)];
  return ([x, y]) => [left + unit * x, top - unit * y];
}

/** Give each label the nearest free line above or below its point. */
function labelPlaces(points, names, width) {
  const taken = points.map(([x, y]) => ({ x, y, half: 4 }));
  return points.map(([pointX, pointY], row) => {
    const half = 3.7 * names[row].length + 3;
    const x = Math.max(half, Math.min(pointX, width - half));
    const tries = Array.from({ length: 50 }, (_, n) => pointY + LINE * (1 + (n >> 1)) * (n % 2 ? 1 : -1));
    const isFree = (y) => y > LINE / 2 && y < MAP_HEIGHT - LINE / 2 &&
      taken.every((box) => Math.abs(box.y - y) > LINE - 3 || Math.abs(box.x - x) > box.half + half);
    const y = tries.find(isFree) ?? tries[0];
    taken.push({ x, y, half });
    return [x, y];
  });
}

function mapView(trace) {
  const color = (number) => ({ "--dp-color": `var(--dp-c${number % 10})` });
  const mark = (number) => MARKS[number % MARKS.length];
  const axes = svg("path", { class: "dp-axes" });
  const rows = trace.names.map((name, row) => {
    const parts = {
      trail: svg("polyline", { class: "dp-trail" }), leader: svg("path", { class: "dp-leader" }),
      dot: svg("text", { class: "dp-dot" }, mark(trace.colors[row])), label: svg("text", { class: "dp-name" }, name),
    };
    return { ...parts, node: svg("g", { class: "dp-point", style: color(trace.colors[row]) }, Object.values(parts)) };
  });
  const map = svg("svg", { class: "dp-map", height: MAP_HEIGHT, role: "img", "aria-label": "Map of the embedding" }, axes, rows.map(({ node }) => node));
  const legend = trace.legend.map((group, n) => group !== "" && h("span", null, h("i", { style: color(n) }, mark(n)), ` ${group}`));
  const board = h("div", { class: "dp-board" }, map, h("div", { class: "dp-row dp-legend" }, legend, h("span", null, trace.note)));

  function paint(step, duration) {
    const width = map.clientWidth || 600;
    const place = scaleFor(trace, width);
    const points = step.points.map(place);
    const labels = labelPlaces(points, trace.names, width);
    const past = trace.steps.slice(0, trace.steps.indexOf(step) + 1);
    const [originX, originY] = place([0, 0]);
    const move = (node, [x, y]) => (node.style.translate = `${x}px ${y}px`);
    map.style.setProperty("--glide", `${duration}ms`);
    axes.setAttribute("d", `M0 ${originY}H${width}M${originX} 0V${MAP_HEIGHT}`);
    rows.forEach(({ trail, leader, dot, label }, row) => {
      trail.setAttribute("points", past.map((frame) => place(frame.points[row])).join(" "));
      leader.setAttribute("d", `M${points[row]}L${labels[row]}`);
      move(dot, points[row]);
      move(label, labels[row]);
    });
  }
  return { board, paint };
}

export default { render: ({ model, el }) => mountPlayer(model, el, mapView) };
