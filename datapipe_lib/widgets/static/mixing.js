// Two shuffles side by side. Above, where each element came from; below, what each batch holds.
import { h, onChange } from "./kit.js";
import { hueOf } from "./tints.js";

const WIDTH = 1000; // Of a canvas. The page scales it.
const HINT = "A dot is a digit, a bar is a batch. Point at a bar.";

function picture(name, label, height, draw) {
  const canvas = h("canvas", { class: name, width: WIDTH, height, role: "img", "aria-label": label });
  draw(canvas.getContext("2d", { willReadFrequently: true }), height);
  return canvas;
}

function pixelOf(pen, color) {
  pen.fillStyle = color;
  pen.fillRect(0, 0, 1, 1);
  return new Uint32Array(pen.getImageData(0, 0, 1, 1).data.buffer)[0];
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
  const dots = picture("dp-dots", `${title}: input position against output position`, 320, (pen, height) => {
    const side = order.length > labels.length ? 4 : 5;
    // Thousands of dots: writing pixels is much quicker than as many calls to fillRect.
    const image = pen.createImageData(WIDTH, height);
    const pixels = new Uint32Array(image.data.buffer);
    const inks = colors.map((color) => pixelOf(pen, color));
    order.forEach((from, to) => {
      const left = Math.round(((WIDTH - side) * to) / order.length);
      const top = Math.round((height - side) * (1 - from / labels.length));
      for (let row = top; row < top + side; row++) {
        for (let column = left; column < left + side; column++) pixels[row * WIDTH + column] = inks[labels[from]];
      }
    });
    pen.putImageData(image, 0, 0);
  });
  const mix = picture("dp-bars", `${title}: ${summary}`, 130, (pen, height) => {
    const tops = bars.map(() => height);
    colors.forEach((color, label) => {
      pen.fillStyle = color;
      bars.forEach(({ start, end, counts }, bar) => {
        const tall = (height * counts[label]) / (end - start);
        pen.fillRect(Math.round(x(start)), (tops[bar] -= tall), Math.round(x(end)) - Math.round(x(start)), tall);
      });
    });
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
  el.classList.add("dp-widget");
  return onChange(model, ["views"], () => {
    const { heading, counts, views } = JSON.parse(model.get("views"));
    const colors = counts.map((_, label) => `oklch(${label % 2 ? 0.78 : 0.68} 0.14 ${hueOf(label / (counts.length - 1))})`);
    const panels = views.map((view) => panel(view, counts, colors, (share) => panels.forEach(({ point }) => point(share))));
    el.replaceChildren(h("div", { class: "dp-mixing" },
      h("div", { class: "dp-mixing-head" }, h("span", null, heading), h("small", null, HINT)),
      h("div", { class: "dp-panels" }, panels.map(({ node }) => node))));
  });
}

export default { render };
