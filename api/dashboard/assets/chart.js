// Reads a chart's values at the point under the pointer or the finger, or at the one that the arrow keys have reached.

import { on } from "./dom.js";
import { forms } from "./time.js";

// The time at which each chart is being read.
const reading = new Map();

const spanOf = (chart) => [chart.dataset.from, chart.dataset.to].map(Date.parse);

const keysOf = (chart) =>
  [...chart.querySelectorAll("[data-readings]")].map((key) => ({
    label: key.querySelector("b"),
    readings: new Map(key.dataset.readings.split("|").map((pair) => pair.split("=")).map(([at, text]) => [Number(at), text])),
  }));

const timesOf = (chart) => [...new Set(keysOf(chart).flatMap(({ readings }) => [...readings.keys()]))].sort((a, b) => a - b);

const nearest = (times, wanted) => times.reduce((a, b) => (Math.abs(a - wanted) <= Math.abs(b - wanted) ? a : b));

// read shows the point nearest to a time, or with none the one that the page shows.
function read(chart, wanted) {
  const plot = chart.querySelector("svg");
  if (wanted && plot && chart.isConnected) reading.set(chart, wanted);
  else reading.delete(chart);
  if (!plot) return;
  const at = wanted ? nearest(timesOf(chart), wanted) : Date.parse(chart.dataset.at);
  for (const { label, readings } of keysOf(chart)) label.textContent = readings.get(at) ?? "–";
  const [from, to] = spanOf(chart);
  chart.querySelector("output").textContent = at ? `${chart.dataset.label} ${forms.minute(at)}` : "no sample";
  chart.querySelector(".cursor").setAttribute("d", wanted ? `M${(1000 * (at - from)) / (to - from)} 0V200` : "");
  plot.ariaValueText = chart.querySelector("figcaption").innerText;
}

// reread keeps the reader's place in charts that have been drawn anew.
export function reread() {
  for (const [chart, wanted] of [...reading]) read(chart, wanted);
}

function readUnder(plot, event) {
  const box = plot.getBoundingClientRect();
  const [from, to] = spanOf(plot.parentElement);
  read(plot.parentElement, from + ((to - from) * (event.clientX - box.left)) / box.width);
}

const stopReading = (plot) => read(plot.parentElement);

on("pointerdown", ".chart svg", readUnder);
on("pointermove", ".chart svg", readUnder);
// A lifted finger leaves its reading, which it was covering.
on("pointerout", ".chart svg", (plot, event) => event.pointerType === "mouse" && stopReading(plot));
on("focusout", ".chart svg", stopReading);
on("focusin", ".chart svg", ({ parentElement: chart }) => read(chart, reading.get(chart) ?? timesOf(chart).at(-1)));

on("keydown", ".chart svg", ({ parentElement: chart }, event) => {
  const times = timesOf(chart);
  const step = { ArrowLeft: -1, ArrowRight: 1, Home: -times.length, End: times.length }[event.key];
  if (!step) return;
  event.preventDefault();
  const place = times.indexOf(nearest(times, reading.get(chart) ?? times.at(-1)));
  read(chart, times[Math.min(Math.max(place + step, 0), times.length - 1)]);
});
