// One shuffle buffer. The input arrives along the top, rides the wheel, and leaves along the bottom.
import { h, svg } from "./kit.js";
import { mountPlayer, tokenNode } from "./playback.js";
import { hueOf } from "./tints.js";

const RADIUS = 40.5; // Of the circle of slots, in hundredths of the wheel's width.

function wheelFace(count) {
  const point = (turn, radius) => `${radius * Math.sin(2 * Math.PI * turn)} ${-radius * Math.cos(2 * Math.PI * turn)}`;
  const half = Math.min(0.5 / count, 0.1);
  const beam = `M0 0L${point(-half, 31)}A31 31 0 0 1 ${point(half, 31)}z`;
  const ticks = Array.from({ length: count }, (_, slot) => `M${point(slot / count, 28.5)}L${point(slot / count, 31)}`);
  const needle = svg("g", { class: "dp-needle" },
    svg("path", { class: "dp-beam", d: beam }),
    svg("path", { d: "M0 -29L2.6 0 0 8 -2.6 0z" }), svg("circle", { r: 4.6 }), svg("circle", { class: "dp-pin", r: 1.7 }));
  const face = svg("svg", { viewBox: "-50 -50 100 100", "aria-hidden": "true" },
    svg("circle", { class: "dp-rim", r: 50 }), svg("circle", { class: "dp-dial", r: 31 }),
    svg("path", { class: "dp-ticks", d: ticks.join("") }), needle);
  return { face, needle };
}

/** The bracket under each batch. One that runs over the end of a row has a part in both rows. */
function brackets(batches, columns) {
  let position = 0;
  return batches.flatMap((size, number) => {
    const parts = [];
    for (const end = position + size; position < end; ) {
      const column = position % columns;
      const span = Math.min(end - position, columns - column);
      const style = { "grid-area": `${2 * Math.floor(position / columns) + 2} / ${column + 1} / auto / span ${span}` };
      parts.push(h("div", { class: "dp-bracket", style }, span * 10 >= columns ? `batch ${number + 1}` : number + 1));
      position += span;
    }
    return parts;
  });
}

function wheelView(trace) {
  const [input, { tokens: slots }] = trace.steps[0].trays;
  const columns = Math.ceil(input.tokens.length / trace.rows);
  const widest = Math.max(...trace.tokens.map(({ cells }) => cells.length));
  const turnOf = (slot) => slot / slots.length;
  let turn = 0;
  for (const step of trace.steps) {
    step.turnBefore = turn;
    if (step.kind === "pick") turn = turnOf(step.trays[1].tokens.indexOf(step.marked[0]));
    step.turn = turn;
  }

  const row = (position) => Math.floor(position / columns);
  const seat = (position, stride) =>
    h("div", { class: "dp-seat", style: { "grid-area": `${stride * row(position) + 1} / ${(position % columns) + 1}` } });
  const onWheel = (slot) => {
    const angle = 2 * Math.PI * turnOf(slot);
    return h("div", { class: "dp-seat", style: { left: `${50 + RADIUS * Math.sin(angle)}%`, top: `${50 - RADIUS * Math.cos(angle)}%` } });
  };
  const seats = [input.tokens.map((_, n) => seat(n, 1)), slots.map((_, n) => onWheel(n)), input.tokens.map((_, n) => seat(n, 2))];
  const counts = trace.stations.map(() => h("span"));
  const title = (number) => h("div", { class: `dp-zone dp-zone${number}` }, h("b", null, trace.stations[number].label), counts[number], number === 0 && legend);
  const { face, needle } = wheelFace(slots.length);
  const ribbons = svg("svg", { class: "dp-ribbons", "aria-hidden": "true" });
  const legend = trace.rows > 1 && h("span", { class: "dp-legend" },
    Array.from({ length: trace.rows }, (_, n) => [h("i", { "data-epoch": n + 1 }), `epoch ${n + 1}`]));
  const board = h("div", { class: "dp-board dp-shuffle", style: { "--columns": columns, "--widest": widest, "--across": Math.ceil(Math.sqrt(widest)), "--slots": slots.length } },
    title(0), title(1), title(2),
    h("div", { class: "dp-belt dp-input" }, h("div", { class: "dp-seats" }, seats[0])),
    h("div", { class: "dp-wheel" }, face, seats[1]), ribbons,
    h("div", { class: "dp-belt dp-output" }, h("div", { class: "dp-seats" }, seats[2], brackets(trace.batches, columns))));
  board.classList.toggle("dp-epochs", trace.rows > 1);

  function tile(id, marked) {
    const node = tokenNode(trace, id);
    node.classList.toggle("dp-marked", marked.includes(id));
    [...node.children].forEach((cell, n) => (cell.dataset.epoch = trace.epochs[id][n]));
    return node;
  }

  // A ribbon joins where an element came in to where it went out, for the latest row of the output.
  function paintRibbons(step, duration) {
    const output = step.trays[2].tokens;
    const gap = ribbons.getBoundingClientRect();
    const ribbon = (id, position) => {
      const [from, to] = [seats[0][input.tokens.indexOf(id)], seats[2][position]].map((node) => node.getBoundingClientRect());
      const [x0, x2] = [from, to].map((box) => box.x + box.width / 2 - gap.x);
      const x1 = row(position) ? to.x - gap.x : x2; // It passes between the tiles of earlier rows.
      const [depth, y] = [gap.height, to.y + to.height / 2 - gap.y];
      const d = `M${x0} ${from.bottom - gap.y - 3}V0C${x0} ${0.55 * depth} ${x1} ${0.45 * depth} ${x1} ${depth}V${y - to.height / 2}Q${x1} ${y} ${x2} ${y}`;
      const isNew = step.marked.includes(id);
      const path = svg("path", { class: isNew && "dp-newest", d, pathLength: 1, style: { "--hue": hueOf(trace.tokens[id].cells[0][0]) } });
      if (isNew && duration) path.animate({ strokeDasharray: ["0 1", "1 1"] }, { duration, easing: "ease-in-out" });
      return path;
    };
    ribbons.replaceChildren(...output.flatMap((id, position) => (row(position) === row(output.length - 1) ? ribbon(id, position) : [])));
  }

  function paint(step, duration) {
    board.dataset.kind = step.kind;
    board.style.setProperty("--duration", `${duration}ms`);
    step.trays.forEach(({ tokens, status }, station) => {
      counts[station].textContent = status;
      seats[station].forEach((node, place) => {
        const id = tokens[place] ?? null;
        const gone = station === 0 ? trace.tokens[input.tokens[place]].text : "";
        node.replaceChildren(id === null ? h("span", { class: "dp-socket" }, gone) : tile(id, step.marked));
      });
    });
    paintRibbons(step, duration);
    needle.style.rotate = `${step.turn}turn`;
    if (step.kind === "pick" && duration) {
      needle.animate({ rotate: [`${step.turnBefore}turn`, `${step.turn + 1}turn`] }, { duration, easing: "cubic-bezier(0.3, 0.6, 0.2, 1)" });
    }
  }

  return { board, paint };
}

export default { render: ({ model, el }) => mountPlayer(model, el, wheelView) };
