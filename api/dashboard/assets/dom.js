// What the other scripts share. Listeners are on the document, since the content is replaced.

export const byId = (id) => document.getElementById(id);

export function on(type, selector, listener) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) listener(target, event);
  });
}

// Words enter a page only through this, as text.
export const element = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });

let toastTimer;

export function toast(text, failed = false) {
  byId("toast").textContent = text;
  byId("toast").classList.toggle("failed", failed);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), failed ? 12_000 : 4000);
}

// A problem has a status if the controller answered.
export const complain = (problem) =>
  toast(problem.status ? `That failed: ${problem.message}.` : "No answer came. It may or may not have been done.", true);
