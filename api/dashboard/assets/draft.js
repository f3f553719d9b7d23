// The changes that the reader has yet to apply. They are an edit as the API takes it, which all of a browser's tabs share.

import { on } from "./dom.js";

const { network, actor } = document.body.dataset;
const key = `draft ${network} ${actor}`;

export const draft = () => JSON.parse(localStorage.getItem(key)) ?? { files: {}, seen: {} };

function change(how) {
  const edit = draft();
  how(edit);
  if (Object.keys(edit.seen).length > 0) localStorage.setItem(key, JSON.stringify(edit));
  else localStorage.removeItem(key);
  dispatchEvent(new Event("draft"));
}

function drop(edit, path) {
  for (const part of [edit.files, edit.seen]) {
    for (const name in part) if (name === path || name.startsWith(`${path}/`)) delete part[name];
  }
}

// stage takes the place of earlier changes to the same paths. The version that was seen first still counts.
export const stage = ({ files, seen }) =>
  change((edit) => {
    for (const [path, version] of Object.entries(seen)) {
      const first = edit.seen[path] ?? version;
      drop(edit, path);
      edit.seen[path] = first;
    }
    Object.assign(edit.files, files);
  });

export const discard = (path) => change((edit) => drop(edit, path));

// settle forgets what has been applied. What another tab has changed since stays.
export const settle = (applied) =>
  change((edit) => {
    const within = (files, path) => JSON.stringify(Object.entries(files).filter(([name]) => `${name}/`.startsWith(`${path}/`)));
    for (const path in applied.seen) if (within(edit.files, path) === within(applied.files, path)) drop(edit, path);
  });

addEventListener("storage", (event) => event.key === key && dispatchEvent(new Event("draft")));
// The Back button brings a page back as it was.
addEventListener("pageshow", (event) => event.persisted && dispatchEvent(new Event("draft")));

// Files can hold passwords, so they do not outlast the login.
on("submit", "[action=logout]", (_, event) => {
  if (localStorage.getItem(key) && !confirm("Log out, and discard the changes that you have not applied?")) event.preventDefault();
  else localStorage.removeItem(key);
});
