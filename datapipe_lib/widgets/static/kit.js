// Helpers for every widget. Children are appended as text or nodes, so data never becomes markup.

function fillElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style" && typeof value === "object") {
      for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
    } else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => (child ?? false) !== false));
  return element;
}

/** h("button", { class: "dp-button", onclick: step, style: { "font-size": "12px" } }, "Step") */
export function h(tag, attributes, ...children) {
  return fillElement(document.createElement(tag), attributes, children);
}

/** The same, for the elements of an SVG picture. */
export function svg(tag, attributes, ...children) {
  return fillElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Call `draw` now and whenever a named trait changes. Returns the function that stops this. */
export function onChange(model, names, draw) {
  for (const name of names) model.on(`change:${name}`, draw);
  draw();
  return () => names.forEach((name) => model.off(`change:${name}`, draw));
}
