// Updates a chart's caption to the run selected by the pointer or the arrow keys. The pages work without this script.
"use strict";

for (const plot of document.querySelectorAll("[data-readings]")) {
  const readings = JSON.parse(plot.dataset.readings);
  const figure = plot.closest("figure");
  const link = figure.querySelector(".reading a");
  let at = Number(plot.dataset.start);

  const show = (column) => {
    at = Math.max(0, Math.min(readings.length - 1, column));
    const reading = readings[at];
    for (const field of figure.querySelectorAll("[data-field]")) field.textContent = reading[field.dataset.field] ?? "";
    figure.querySelectorAll("[data-layer]").forEach((field, i) => (field.textContent = reading.layers[i]));
    link.setAttribute("href", "runs/" + reading.run);
    for (const end of ["x1", "x2"]) plot.querySelector(".cursor").setAttribute(end, (100 * (at + 0.5)) / readings.length + "%");
  };
  const follow = (event) => {
    const box = plot.getBoundingClientRect();
    show(Math.floor(((event.clientX - box.left) / box.width) * readings.length));
  };

  plot.addEventListener("pointermove", follow);
  plot.addEventListener("pointerdown", follow);
  plot.addEventListener("dblclick", () => link.click());
  plot.addEventListener("focus", () => show(at));
  plot.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter") link.click();
    const column = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: readings.length - 1 }[event.key];
    if (column === undefined) return;
    event.preventDefault();
    show(column);
  });
}
