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

  // The link is below the chart, so the way to it crosses other runs. While the pointer heads down
  // towards the link, the reading stays, until the pointer rests or turns away.
  const restMilliseconds = 300;
  let last, resting;
  plot.addEventListener("pointermove", (event) => {
    const box = link.getBoundingClientRect();
    const distance = ({ clientX, clientY }) => Math.hypot(clientX - (box.left + box.right) / 2, clientY - (box.top + box.bottom) / 2);
    const descends = last && (event.clientY > last.clientY || (resting && event.clientY === last.clientY));
    const headsForLink = descends && event.pointerType !== "touch" && distance(event) < distance(last);
    clearTimeout(resting);
    last = event;
    resting = headsForLink ? setTimeout(() => follow(event), restMilliseconds) : follow(event);
  });
  plot.addEventListener("pointerleave", () => {
    clearTimeout(resting);
    last = resting = undefined;
  });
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
