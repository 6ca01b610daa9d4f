// Runs a widget in a saved page, with a stand-in for the model that Jupyter would provide.
const holder = document.querySelector(".dp-state");
const el = holder.parentElement;
const state = JSON.parse(holder.textContent);
holder.remove(); // The next widget's copy of this script then finds its own state.

let listeners = [];
const model = {
  get: (name) => state[name],
  set(name, value) {
    if (state[name] === value) return;
    state[name] = value;
    for (const [event, callback] of listeners) if (event === `change:${name}`) callback();
  },
  on(events, callback) {
    for (const event of events.split(" ")) listeners.push([event, callback]);
  },
  off(event, callback) {
    listeners = listeners.filter(([e, c]) => e !== event || c !== callback);
  },
  save_changes() {},
};

el.model = model; // So that a page can give the widget other data.
document.head.appendChild(document.createElement("style")).textContent = state._css ?? "";
const widget = await import(`data:text/javascript;charset=utf-8,${encodeURIComponent(state._esm)}`);
await widget.default.initialize?.({ model });
await widget.default.render({ model, el });
