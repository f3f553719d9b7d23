// What the reader can do on every page.

import "./files.js";
import "./orders.js";
import { byId, on } from "./dom.js";
import { hold, visit } from "./live.js";
import { forms } from "./time.js";

function applyFilters(form, event) {
  event.preventDefault();
  const url = new URL(form.getAttribute("action"), document.baseURI);
  url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  visit(url);
}

on("change", "[data-filter]", applyFilters);
on("submit", "[data-filter]", applyFilters);

let travelTimer;

on("input", "#travel", (slider) => {
  const at = new Date(slider.value * 1000);
  const url = new URL(location.href);
  if (slider.value === slider.max) url.searchParams.delete("at");
  else url.searchParams.set("at", at.toISOString());
  slider.nextElementSibling.textContent = slider.ariaValueText = forms.clock(at);
  hold();
  clearTimeout(travelTimer);
  travelTimer = setTimeout(() => visit(url), 150); // each visit is a replay
});

on("click", "#skip", () => byId("main").focus());

on("click", "#theme", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const { dataset } = document.documentElement;
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (dataset.theme === system) delete localStorage.theme;
  else localStorage.theme = dataset.theme;
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("input, select, textarea, [contenteditable]")) {
    event.preventDefault();
    byId("search").focus();
  }
});
