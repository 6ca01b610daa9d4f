// The shuffle explorer's controls. Each setting's trace was recorded when the book was built.
for (const form of document.querySelectorAll(".book-controls")) {
  const { size, order, epochs, shown } = form.elements;
  const explorer = form.closest(".book-explorer");
  const address = () => `${form.dataset.traces}/${size.value}-${order.value}-${epochs.value}.json`;

  form.addEventListener("input", async () => {
    shown.value = size.value;
    const wanted = address();
    const trace = await (await fetch(wanted)).json();
    if (wanted !== address()) return; // The controls have moved again meanwhile.
    explorer.querySelector(".dp-code").textContent = trace.code;
    explorer.querySelectorAll(".dp-drawing").forEach(({ model }, place) => {
      for (const [name, value] of Object.entries(trace.drawings[place])) model.set(name, value);
    });
  });
}
