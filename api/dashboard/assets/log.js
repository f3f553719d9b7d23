// A server's output and console.

import { post } from "./api.js";
import { byId, complain, element, on } from "./dom.js";

const linesKept = 2000;
// A command that comes later than this would surprise whoever typed it.
const patience = 5000;

let flowing = false;

export const outputIsLive = () => flowing || !byId("log");

export function forgetOutput() {
  flowing = false;
}

export function showOutput(pieces) {
  const log = byId("log");
  if (!log || !pieces.length) return;
  keepingEnd(log, () => {
    for (const { begins, trouble, line } of pieces) {
      flowing = !trouble;
      if (begins) log.replaceChildren();
      if (line) log.append(Object.assign(element("div", line.text || " "), { title: line.time }));
      if (trouble) log.dataset.trouble = `Cannot read the output: ${trouble}. Trying again…`;
      else delete log.dataset.trouble;
    }
  });
}

function keepingEnd(log, change) {
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
  change();
  while (log.childElementCount > linesKept) log.firstElementChild.remove();
  if (atEnd) log.scrollTop = log.scrollHeight;
}

const typed = [];
let recalled = 0;

on("submit", "[data-console]", async (form, event) => {
  event.preventDefault();
  const [field, log] = [form.elements.line, byId("log")];
  const line = field.value;
  const echo = element("div", `> ${line}`, "echo pending");
  [recalled, field.value] = [typed.push(line), ""];
  keepingEnd(log, () => log.append(echo));
  try {
    await post(form.dataset.console, JSON.stringify({ line }), { patience });
    echo.className = "echo";
  } catch (problem) {
    echo.className = "echo failed";
    field.value ||= line;
    complain(problem);
  }
});

on("keydown", "[data-console] input", (field, event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  recalled = Math.min(Math.max(recalled + step, 0), typed.length);
  field.value = typed[recalled] ?? "";
});
