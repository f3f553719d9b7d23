// Keeps the page current, and says when any of it is not. All of it comes on one stream.

import { follow, pause } from "./api.js";
import { reread } from "./chart.js";
import { byId } from "./dom.js";
import { forgetOutput, outputIsLive, showOutput } from "./log.js";
import { merge } from "./merge.js";
import { forms, localise } from "./time.js";

const [main, pulse, lost] = ["main", "pulse", "lost"].map(byId);
const labels = { connecting: "Connecting", live: "Live", paused: "Paused", held: "Paused while you read", past: "Past", lost: "Offline" };

// The server says something at least every 5 s.
const silenceLimit = 15_000;

let connection = new AbortController();
let link = "connecting"; // or "open", or "lost"
let paused = false;
let heardAt = Date.now();
let watchdog, withheld;

const openEvents = () => [...main.querySelectorAll(".event[open]")];

// Text that is being copied holds still, and so does a list with an opened row.
function inUse() {
  const { isCollapsed, anchorNode } = getSelection();
  const anchor = anchorNode instanceof Element ? anchorNode : anchorNode?.parentElement;
  return (!isCollapsed && main.contains(anchor) && !anchor.closest("[data-own]")) || openEvents().length > 0;
}

function state() {
  if ("still" in main.dataset) return "past";
  if (paused || document.hidden) return "paused";
  if (link !== "open") return link;
  if (inUse()) return "held";
  return outputIsLive() ? "live" : "connecting";
}

function report() {
  const now = state();
  if (pulse.dataset.state === now) return;
  pulse.dataset.state = now;
  pulse.textContent = labels[now];
  lost.querySelector("span").textContent = forms.clock(heardAt);
  lost.hidden = now !== "lost";
}

function show(content) {
  withheld = inUse() && main.ariaBusy !== "true" ? content : undefined;
  if (withheld) return;
  const model = document.createElement("template");
  model.innerHTML = content.html;
  localise(model.content);
  merge(main, model.content);
  reread();
  document.title = content.title;
  main.ariaBusy = "false";
  main.toggleAttribute("data-still", Boolean(content.still));
}

function expectNews() {
  clearTimeout(watchdog);
  watchdog = setTimeout(() => {
    link = "lost";
    connect();
  }, silenceLimit);
}

function hear(events) {
  // A server's output says nothing of the rest of the page.
  if (events.some((event) => !event.output)) {
    [link, heardAt] = ["open", Date.now()];
    expectNews();
  }
  const content = events.findLast((event) => event.html);
  if (content) show(content);
  showOutput(events.flatMap((event) => event.output ?? []));
  if (content?.still) hold();
  report();
}

// hold stops updates until the next visit.
export function hold() {
  connection.abort();
  clearTimeout(watchdog);
  if (link === "open") link = "connecting";
  report();
}

// A hidden tab gives up its stream: browsers allow few to one server, and each costs it work.
async function connect() {
  hold();
  if ("still" in main.dataset || paused || document.hidden) return;
  const { signal } = (connection = new AbortController());
  expectNews();
  for (let failures = 0; !signal.aborted; failures++) {
    forgetOutput();
    await follow(location.href, { signal }, hear).catch(() => {});
    if (signal.aborted) return;
    if (link === "open") failures = 0;
    link = link === "open" ? "connecting" : "lost"; // one end may only be a controller handing over to another
    report();
    await pause(Math.min(250 * 2 ** failures, 4000));
  }
}

// visit goes to another address of the same page, and keeps the focus.
export function visit(url) {
  history.replaceState(null, "", url);
  main.ariaBusy = "true";
  main.removeAttribute("data-still");
  [paused, withheld] = [false, undefined];
  connect();
}

function catchUp() {
  if (withheld) show(withheld);
  report();
}

pulse.addEventListener("click", () => {
  paused = pulse.dataset.state === "live";
  getSelection().removeAllRanges();
  for (const event of openEvents()) event.open = false;
  connect();
});
// Pressing it would otherwise end the selection first, and the click would then pause a page that had just gone live.
pulse.addEventListener("mousedown", (event) => event.preventDefault());
document.addEventListener("visibilitychange", connect);
document.addEventListener("selectionchange", catchUp);
document.addEventListener("toggle", catchUp, true);
connect();
