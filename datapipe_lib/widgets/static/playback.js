// What every view of a trace shares: its frames, its tokens, their motion, and the buttons.
import { h, svg } from "./kit.js";
import { hueOf } from "./tints.js";

const EASING = "cubic-bezier(0.45, 0, 0.2, 1)";
const STEP_MS = 800;
const SPEEDS = [1, 2, 4, 0.5];
const ICONS = {
  first: "M3 3h2v10H3zM13 3v10L6 8z",
  back: "M10.5 2.5 12 4 8 8l4 4-1.5 1.5L5 8z",
  next: "M5.5 2.5 4 4l4 4-4 4 1.5 1.5L11 8z",
  play: "M4.5 2.5v11L13.5 8z",
  pause: "M4 3h3v10H4zM9 3h3v10H9z",
};

/** Parse a recording, and give each step the trays of all stations, not only those that changed. */
export function readTrace(text) {
  const trace = JSON.parse(text);
  let trays = trace.stations.map(() => ({ tokens: [] }));
  for (const step of trace.steps) trays = step.trays = trays.map((tray, n) => step.trays[n] ?? tray);
  return trace;
}

export function tokenNode(trace, id) {
  const { text, cells, rest } = trace.tokens[id];
  const piece = (each) =>
    typeof each === "string" ? h("span", null, each) : h("img", { class: "dp-thumbnail", src: trace.images[each.image], alt: "" });
  const cell = ([tint, ...pieces]) =>
    h("span", { class: "dp-cell", style: tint === null ? { "--chroma": 0 } : { "--hue": hueOf(tint) } }, pieces.map(piece));
  return h("span", { class: `dp-token${rest === undefined ? "" : " dp-group"}`, "data-token": id, title: text },
    cells.map(cell), rest > 0 && h("span", { class: "dp-more" }, `+${rest.toLocaleString("en")}`));
}

function centre(node, frame) {
  const box = node.getBoundingClientRect();
  return { node, x: box.x + box.width / 2 - frame.x, y: box.y + box.height / 2 - frame.y, width: box.width, height: box.height };
}

function places(board) {
  const frame = board.getBoundingClientRect();
  return new Map([...board.querySelectorAll("[data-token]")].map((node) => [Number(node.dataset.token), centre(node, frame)]));
}

/** Call `paint`, which redraws `board`, and let each token glide from where it was. */
function glide(board, trace, paint, { duration, entrance, falling }) {
  const before = duration && places(board); // Taken in mid-flight, so quick stepping never jumps.
  for (const ghost of board.querySelectorAll(".dp-ghost")) ghost.remove();
  paint();
  if (!duration) return;
  const after = places(board);
  const door = entrance && centre(entrance(), board.getBoundingClientRect());
  const shift = (from, to) => `${from.x - to.x}px ${from.y - to.y}px`;
  const timing = { duration, easing: EASING };
  const mergedInto = new Map();
  for (const [id, now] of after) {
    const origins = before.has(id) ? [] : trace.tokens[id].origins.filter((origin) => before.has(origin));
    for (const origin of origins) mergedInto.set(origin, now);
    const was = before.get(id);
    if (was && Math.hypot(was.x - now.x, was.y - now.y) < 1) continue;
    if (was) now.node.animate({ translate: [shift(was, now), "0 0"], scale: [Math.min(was.width / now.width, 2), 1], zIndex: [3, 3] }, timing);
    else if (origins.length > 1) now.node.animate({ opacity: [0, 0, 1] }, timing);
    else {
      const start = before.get(origins[0]) ?? (now.node.classList.contains("dp-marked") && door);
      now.node.animate({ translate: [start ? shift(start, now) : "0 0", "0 0"], opacity: [0, 1, 1], zIndex: [3, 3] }, timing);
    }
  }
  for (const [id, was] of before) {
    if (after.has(id)) continue;
    const ghost = was.node.cloneNode(true);
    const target = mergedInto.get(id);
    ghost.removeAttribute("data-token");
    ghost.classList.add("dp-ghost");
    ghost.classList.remove("dp-marked");
    Object.assign(ghost.style, { left: `${was.x - was.width / 2}px`, top: `${was.y - was.height / 2}px`, width: `${was.width}px` });
    board.append(ghost);
    const exit = target ? { translate: shift(target, was) } : falling ? { translate: "44px 16px", rotate: "35deg" } : { scale: 0.7 };
    ghost.animate([{ opacity: 1 }, { opacity: target ? 0.9 : 0.5 }, { ...exit, opacity: 0 }], timing).onfinish = () => ghost.remove();
  }
}

/**
 * Fill `el` with the buttons, the caption and a view of the model's recording.
 * `makeView(trace)` gives { board, paint(step, duration), entrance(station)?, fit()? }.
 */
export function mountPlayer(model, el, makeView) {
  let trace, view, timer, index = 0, speed = 0, width = 0;
  const icon = (name) => svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
  const button = (name, label, onclick) => h("button", { class: `dp-button dp-${name}`, "aria-label": label, title: label, onclick }, icon(name));
  const stepTo = (target) => (pause(), show(target));
  const toggle = button("play", "Play", () => (timer ? pause() : play()));
  const scrubber = h("input", { type: "range", min: 0, class: "dp-scrubber", "aria-label": "Step", oninput: () => stepTo(Number(scrubber.value)) });
  const counter = h("span", { class: "dp-counter" });
  const pace = h("button", { class: "dp-button dp-pace", title: "Speed", onclick: () => {
    speed = (speed + 1) % SPEEDS.length;
    pace.textContent = `${SPEEDS[speed]}×`;
  } }, "1×");
  const caption = h("div", { class: "dp-narration", role: "status" });
  const holder = h("div");
  const bar = h("div", { class: "dp-transport" },
    button("first", "Back to the start", () => stepTo(0)), button("back", "Step back", () => stepTo(index - 1)),
    toggle, button("next", "Step forward", () => stepTo(index + 1)), scrubber, counter, pace);
  const last = () => trace.steps.length - 1;

  function show(target, animated = true) {
    const from = index;
    index = Math.max(0, Math.min(target, last()));
    const step = trace.steps[index];
    const still = !animated || matchMedia("(prefers-reduced-motion: reduce)").matches;
    const isNext = index === from + 1;
    const duration = still ? 0 : isNext ? (0.75 * STEP_MS) / SPEEDS[speed] : 220;
    const entrance = isNext && step.active !== null && view.entrance && (() => view.entrance(step.active));
    glide(view.board, trace, () => view.paint(step, duration), { duration, entrance, falling: isNext && step.kind === "drop" });
    caption.textContent = step.caption;
    caption.dataset.kind = step.kind;
    scrubber.value = index;
    scrubber.style.setProperty("--done", `${(100 * index) / (last() || 1)}%`);
    counter.textContent = `${index} / ${last()}`;
  }

  function label(name, text) {
    toggle.replaceChildren(icon(name));
    toggle.title = toggle.ariaLabel = text;
  }

  function play() {
    label("pause", "Pause");
    show(index === last() ? 0 : index + 1);
    timer = setTimeout(() => (index === last() ? pause() : play()), STEP_MS / SPEEDS[speed]);
  }

  function pause() {
    timer = clearTimeout(timer);
    if (toggle.title !== "Play") label("play", "Play");
  }

  // Nothing can be measured while the player is hidden, as it is for an instant when the theme
  // changes. Observing it anew brings a call as soon as it shows again.
  function fit() {
    width = root.clientWidth;
    if (width) view.fit?.();
    else {
      resizing.disconnect();
      resizing.observe(root);
    }
    return width > 0;
  }

  function load() {
    // A new recording means that a control has moved. Show its effect at once: the end.
    const target = !trace ? model.get("step") : timer ? 0 : Infinity;
    trace = readTrace(model.get("recording"));
    view = makeView(trace);
    holder.replaceChildren(view.board);
    scrubber.max = last();
    if (width && view.fit) fit();
    show(target, false);
  }

  function onKey(event) {
    const keys = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: last() };
    if (event.key in keys) stepTo(keys[event.key]);
    else if (event.key === " " && event.target.tagName !== "BUTTON") toggle.click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  const root = h("div", { class: "dp-playback", tabindex: 0, role: "group", onkeydown: onKey,
    "aria-label": "Player. Arrow keys step, and the space bar plays.", "data-lm-suppress-shortcuts": "true" }, bar, caption, holder);
  el.classList.add("dp-widget");
  el.replaceChildren(root);
  load();
  const resizing = new ResizeObserver(() => {
    if (width !== root.clientWidth) requestAnimationFrame(() => fit() && show(index, false));
  });
  resizing.observe(root);
  const jump = () => stepTo(model.get("step"));
  model.on("change:recording", load);
  model.on("change:step", jump);
  return () => {
    pause();
    resizing.disconnect();
    model.off("change:recording", load);
    model.off("change:step", jump);
  };
}
