// Requests, with the login's proof that they come from this page.

import { now } from "./time.js";

const { network, csrf } = document.body.dataset;
const identity = { "X-Network-ID": network, "X-CSRF-Token": csrf };

export async function request(url, options = {}) {
  const reply = await fetch(url, { ...options, headers: { ...identity, ...options.headers } });
  if (reply.status === 401) location.reload(); // which leads to the login, and back here
  if (!reply.ok) {
    const problem = await reply.json().catch(() => ({}));
    throw Object.assign(new Error(problem.message ?? `the server answered ${reply.status}`), { status: reply.status });
  }
  return reply;
}

// post gives up in time, and has the controller do the same. Otherwise the order would be carried out whenever
// a connection came free, or a frozen controller thawed.
export function post(route, body, { method = "POST", patience = 30_000 } = {}) {
  const headers = { "Content-Type": "application/json", "X-Request-Deadline": Math.round(now() + patience) };
  return request(`/api/v1/${route}`, { method, body, headers, signal: AbortSignal.timeout(patience) });
}

// follow passes on each batch of server-sent events, until the stream ends. A keep-alive is an empty one.
export async function follow(url, { signal }, take) {
  const reply = await request(url, { signal, headers: { Accept: "text/event-stream" } });
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read();
    if (done) return;
    const events = (rest + value).split("\n\n");
    rest = events.pop();
    take(events.map((event) => (event.startsWith("data: ") ? JSON.parse(event.slice("data: ".length)) : {})));
  }
}

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
