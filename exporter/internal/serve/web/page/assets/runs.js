// Carries the base and head that are ticked in the list of runs to its other pages and searches.
"use strict";

document.querySelector("#choose")?.addEventListener("change", ({ target: { name, value } }) => {
  document.querySelector(`[role=search] [name=${name}]`).value = value;
  for (const link of document.querySelectorAll(".pager a")) {
    const url = new URL(link.href);
    url.searchParams.set(name, value);
    link.href = url;
  }
});
