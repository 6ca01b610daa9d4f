// Any trace as a column of stations. Branches and inner datasets stand side by side.
import { h } from "./kit.js";
import { mountPlayer, tokenNode } from "./playback.js";

function stationsView(trace) {
  const boxes = [];

  function column(number) {
    if (boxes[number]) return []; // It feeds two stations, and is drawn above the first.
    const { inputs, lanes } = trace.stations[number];
    const [label, status, tray] = ["dp-label", "dp-status", "dp-tray"].map((name) => h("div", { class: name }));
    const node = h("div", { class: "dp-station" }, h("div", { class: "dp-head" }, label, status), tray);
    boxes[number] = { node, label, status, tray };
    const sideBySide = (name, numbers) => h("div", { class: name }, numbers.map((each) => h("div", { class: "dp-flow" }, column(each))));
    const above = inputs.length > 1 ? sideBySide("dp-branches", inputs) : inputs.map(column);
    if (lanes.length) node.append(sideBySide("dp-lanes", lanes));
    return [above, node];
  }

  function fill(number, tray, marked = []) {
    const box = boxes[number];
    const label = tray.label ?? trace.stations[number].label;
    const count = Math.abs(tray.more ?? 0).toLocaleString("en");
    const slot = (id) => {
      if (id === null) return h("span", { class: "dp-socket" });
      const node = tokenNode(trace, id);
      node.classList.toggle("dp-marked", marked.includes(id));
      return node;
    };
    box.label.replaceChildren(...(label || "free").split(/(?<=\()/).flatMap((part) => [part, h("wbr")])); // It may wrap after "(".
    box.label.title = label;
    box.status.textContent = tray.status ?? "";
    box.node.classList.toggle("dp-vacant", !label);
    box.node.classList.toggle("dp-waiting", Boolean(tray.waiting));
    box.tray.replaceChildren(
      ...(tray.more < 0 ? [h("span", { class: "dp-more" }, `${count} earlier`)] : []),
      ...tray.tokens.map(slot),
      ...(tray.more > 0 ? [h("span", { class: "dp-more" }, `+${count} more`)] : []),
    );
  }

  // Give each tray the room of its fullest moment, so that the page holds still while it plays.
  function fit() {
    const cellBulk = (cell) => cell.slice(1).reduce((sum, piece) => sum + (piece.length ?? 5), 3);
    const bulks = trace.tokens.map(({ cells }) => cells.reduce((sum, cell) => sum + cellBulk(cell), 0));
    const bulk = (tray) => tray.tokens.reduce((sum, id) => sum + (bulks[id] ?? 3), tray.more ? 9 : 0);
    boxes.forEach(({ tray, status }, number) => {
      const moments = trace.steps.map((step) => step.trays[number]);
      tray.style.minHeight = "";
      status.style.setProperty("--longest", `${Math.max(...moments.map((each) => each.status?.length ?? 0))}ch`);
      fill(number, moments.reduce((a, b) => (bulk(b) > bulk(a) ? b : a)));
    });
    for (const { tray } of boxes) {
      const sample = tray.querySelector(".dp-token");
      if (sample) tray.style.cssText = `--wide: ${Math.min(sample.offsetWidth, 90)}px; --tall: ${Math.min(sample.offsetHeight, 40)}px`;
    }
    for (const { tray } of boxes) tray.style.minHeight = `${tray.offsetHeight}px`;
  }

  function paint(step) {
    board.dataset.kind = step.kind;
    step.trays.forEach((tray, number) => {
      fill(number, tray, step.marked);
      boxes[number].node.classList.toggle("dp-active", number === step.active);
    });
  }

  const board = h("div", { class: "dp-board dp-flow" }, column(trace.stations.length - 1));
  boxes.at(-1).node.classList.add("dp-last");
  const entrance = (number) => boxes[number].tray.querySelector(".dp-more") ?? boxes[number].label;
  return { board, paint, fit, entrance };
}

export default { render: ({ model, el }) => mountPlayer(model, el, stationsView) };
