// Two shuffles side by side. Above, where each element came from; below, what each batch holds.
import { h, onChange } from "./kit.js";
import { hueOf } from "./tints.js";

const WIDTH = 800; // Of a canvas. The page scales it.
const HINT = "A dot is a digit, a bar is a batch. Point at a bar.";

/** `draw` gets a function that fills a box. Thousands of calls to fillRect would be much slower. */
function picture(name, label, height, draw) {
  const canvas = h("canvas", { class: name, width: WIDTH, height, role: "img", "aria-label": label });
  const image = new ImageData(WIDTH, height);
  const pixels = new Uint32Array(image.data.buffer);
  draw(height, (left, top, right, bottom, ink) => {
    const [start, end, last] = [Math.round(left), Math.round(right), Math.round(bottom)];
    for (let row = Math.round(top); row < last; row++) {
      for (let column = start; column < end; column++) pixels[row * WIDTH + column] = ink;
    }
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** Each colour as the four bytes of a pixel. */
function inksOf(colors) {
  const pen = h("canvas", { width: colors.length, height: 1 }).getContext("2d", { willReadFrequently: true });
  colors.forEach((color, place) => {
    pen.fillStyle = color;
    pen.fillRect(place, 0, 1, 1);
  });
  return new Uint32Array(pen.getImageData(0, 0, colors.length, 1).data.buffer);
}

function panel({ title, summary, batches }, sizes, colors, onPoint) {
  const labels = sizes.flatMap((size, label) => Array(size).fill(label));
  const order = batches.flat();
  const x = (position) => (WIDTH * position) / order.length;
  let end = 0;
  const bars = batches.map((batch) => {
    const counts = colors.map(() => 0);
    for (const position of batch) counts[labels[position]] += 1;
    return { start: end, end: (end += batch.length), counts };
  });
  const inks = inksOf(colors);
  const dots = picture("dp-dots", `${title}: input position against output position`, 280, (height, fill) => {
    const side = order.length > labels.length ? 3 : 4;
    order.forEach((from, to) => {
      const [left, top] = [((WIDTH - side) * to) / order.length, (height - side) * (1 - from / labels.length)];
      fill(left, top, left + side, top + side, inks[labels[from]]);
    });
  });
  const mix = picture("dp-bars", `${title}: ${summary}`, 112, (height, fill) => {
    for (const { start, end, counts } of bars) {
      let top = height;
      counts.forEach((count, label) => {
        const bottom = top;
        top -= (height * count) / (end - start);
        fill(x(start), top, x(end), bottom, inks[label]);
      });
    }
  });
  const cursor = h("div", { class: "dp-cursor", hidden: true });
  const note = h("div", { class: "dp-note" });
  const onpointermove = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    onPoint((event.clientX - box.x) / box.width);
  };
  const node = h("div", { class: "dp-panel" },
    h("div", { class: "dp-panel-title" }, h("b", null, title), h("span", null, summary)),
    h("div", { class: "dp-axis" }, "input position →"), h("div", { class: "dp-axis" }, "batch"),
    h("div", { class: "dp-key" }, sizes.map((size, label) => h("span", { style: { flex: size, background: colors[label] } }, label))),
    h("div", { class: "dp-plots", onpointermove, onpointerleave: () => onPoint(null) }, dots, mix, cursor), note);

  function point(share) {
    const number = share === null ? -1 : bars.findIndex((bar) => bar.end > share * order.length);
    cursor.hidden = number < 0;
    note.textContent = "output position →";
    if (number < 0) return;
    const { start, end, counts } = bars[number];
    Object.assign(cursor.style, { left: `${(100 * start) / order.length}%`, width: `${(100 * (end - start)) / order.length}%` });
    note.textContent = `Batch ${number + 1}: ${counts.map((count, label) => String(label).repeat(count)).join("")}`;
  }
  point(null);
  return { node, point };
}

function render({ model, el }) {
  const counts = model.get("counts");
  const colors = counts.map((_, label) => `oklch(${label % 2 ? 0.78 : 0.68} 0.14 ${hueOf(label / (counts.length - 1))})`);
  const panels = [];
  const holder = h("div", { class: "dp-panels" }, h("div"), h("div"));
  const stops = ["chosen", "perfect"].map((name, place) => onChange(model, [name], () => {
    panels[place] = panel(JSON.parse(model.get(name)), counts, colors, (share) => panels.forEach(({ point }) => point(share)));
    holder.children[place].replaceWith(panels[place].node);
  }));
  el.classList.add("dp-widget");
  el.replaceChildren(h("div", { class: "dp-mixing" },
    h("div", { class: "dp-mixing-head" }, h("span", null, model.get("heading")), h("small", null, HINT)), holder));
  return () => stops.forEach((stop) => stop());
}

export default { render };
