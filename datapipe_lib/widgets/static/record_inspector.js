// Draws what Python found in a TFRecord file. A flipped byte goes to Python, whose reader answers.
import { h, onChange } from "./kit.js";

const ROLES = ["length", "checksum", "tag", "varint", "value"];
const INVITATION = "Point at a byte to learn what it means. Click it to flip its lowest bit, in a copy.";
const NO_KERNEL = "Waiting for Python. This needs a notebook in which the cell has been run.";

function summaryView(summary) {
  const cells = (tag, row) => h("tr", null, row.map((text) => h(tag, null, text)));
  return [
    h("div", { class: "dp-headline" }, summary.headline),
    summary.errors.map((text) => h("div", { class: "dp-damage" }, text)),
    summary.notes.map((text) => h("div", { class: "dp-caption" }, text)),
    summary.table.length > 0 &&
      h("div", { class: "dp-scroll dp-features" },
        h("table", null, cells("th", summary.headings), summary.table.map((row) => cells("td", row)))),
    summary.galleries.map(({ name, caption, images }) =>
      h("div", { class: "dp-row dp-gallery" },
        images.map((src, index) => h("img", { class: "dp-thumbnail", src, alt: `${name}, picture ${index}` })),
        h("span", null, `${name}: ${caption}`))),
    h("pre", { class: "dp-code" }, summary.code),
  ];
}

function rowView({ depth, pieces }, { flip, explain }) {
  const stored = [], decoded = [];
  for (const piece of pieces) {
    const bytes = (piece.hex.match(/../g) ?? []).map((digits, index) =>
      h("button", {
        class: "dp-byte", tabindex: -1, "data-place": piece.start + index, "data-digits": digits,
        onclick: () => flip(piece.start + index),
      }));
    const more = piece.hidden > 0 && h("span", { class: "dp-more" }, `+${piece.hidden}`);
    const pair = [
      h("span", { class: `dp-piece dp-${piece.role}` }, bytes, more),
      h("span", { class: `dp-chip dp-${piece.role}` }, piece.label),
    ];
    const link = (on) => () => {
      for (const element of pair) element.classList.toggle("dp-linked", on);
      if (on) explain(piece);
    };
    for (const element of pair) {
      for (const event of ["mouseenter", "focusin"]) element.addEventListener(event, link(true));
      for (const event of ["mouseleave", "focusout"]) element.addEventListener(event, link(false));
    }
    stored.push(pair[0]);
    decoded.push(pair[1]);
  }
  return h("div", { class: "dp-field" },
    h("span", { class: "dp-offset" }, String(pieces[0].start)),
    h("span", { class: "dp-stored" }, stored),
    h("span", { class: "dp-decoded", style: { "padding-left": `${Math.min(depth, 8) * 12}px` } }, decoded));
}

function outcomeText(model) {
  const { flipped, arrived, error } = model.get("outcome");
  if (String(flipped) !== String(model.get("flipped"))) return NO_KERNEL;
  const total = model.get("summary").samples;
  return `Records read from the copy: ${arrived} of ${total}.${error && `\n${error}`}`;
}

// The bytes are one stop for the Tab key, and the arrow keys move among them.
function moveFocus(event, fields) {
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter" || step) event.stopPropagation(); // or the notebook acts on the key too
  if (!step) return;
  event.preventDefault();
  const bytes = [...fields.querySelectorAll(".dp-byte")];
  bytes[bytes.indexOf(event.target) + step]?.focus();
}

function byteView(model) {
  const set = (name, value) => (model.set(name, value), model.save_changes());
  const button = (text, onclick) => h("button", { class: "dp-button", onclick }, text);
  const previous = button("Previous", () => set("record", model.get("page").record - 1));
  const next = button("Next", () => set("record", model.get("page").record + 1));
  const repair = button("Undo the flips", () => set("flipped", []));
  const title = h("b", { class: "dp-record-title" });
  const fields = h("div", { class: "dp-fields", "data-lm-suppress-shortcuts": "true", onkeydown: (event) => moveFocus(event, fields) });
  const legend = h("div", { class: "dp-row" });
  const explanation = h("div", { class: "dp-explanation" }, INVITATION);
  const outcome = h("div", { class: "dp-outcome", role: "status" });
  const actions = {
    explain: (piece) => explanation.replaceChildren(piece.explanation),
    flip(place) {
      const flipped = model.get("flipped");
      set("flipped", flipped.includes(place) ? flipped.filter((each) => each !== place) : [...flipped, place]);
    },
  };

  function showFlips() {
    for (const byte of fields.querySelectorAll(".dp-byte")) {
      const isFlipped = model.get("flipped").includes(Number(byte.dataset.place));
      byte.textContent = (parseInt(byte.dataset.digits, 16) ^ isFlipped).toString(16).padStart(2, "0");
      byte.setAttribute("aria-pressed", isFlipped);
    }
    const isBehind = model.get("record") !== model.get("page").record;
    repair.disabled = !model.get("flipped").length;
    outcome.textContent = isBehind ? NO_KERNEL : outcomeText(model);
    outcome.classList.toggle("dp-damage", Boolean(model.get("outcome").error));
  }

  function showPage() {
    const { record, rows } = model.get("page"), { samples, compressed } = model.get("summary");
    title.textContent = `Record ${record}, ${compressed ? "decompressed" : "byte by byte"}`;
    previous.disabled = record === 0;
    next.disabled = record === samples - 1;
    const focused = fields.contains(document.activeElement) && document.activeElement.dataset.place;
    fields.replaceChildren(...rows.map((row) => rowView(row, actions)));
    if (focused) fields.querySelector(`[data-place="${focused}"]`)?.focus();
    fields.querySelector(".dp-byte").tabIndex = 0;
    const roles = ROLES.filter((role) => fields.querySelector(`.dp-${role}`));
    legend.replaceChildren(...roles.map((role) => h("span", { class: `dp-chip dp-${role}` }, role)));
    showFlips();
  }

  const stops = [onChange(model, ["page"], showPage), onChange(model, ["record", "flipped", "outcome"], showFlips)];
  const bar = h("div", { class: "dp-row" }, title, previous, next, repair, legend);
  return [h("div", { class: "dp-card dp-column" }, bar, fields, explanation, outcome), () => stops.forEach((stop) => stop())];
}

function render({ model, el }) {
  const summary = model.get("summary");
  const [bytes, stop] = summary.samples ? byteView(model) : [];
  el.classList.add("dp-widget");
  el.append(h("div", { class: "dp-column dp-inspector" }, summaryView(summary), bytes));
  return stop;
}
export default { render };
