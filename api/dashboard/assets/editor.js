// The editor is a plain text area, so typing, undo, selection and screen readers are the browser's own. Its text is
// invisible. Behind it lies a copy, which has the colours, the line numbers and the marks.

import { post } from "./api.js";
import { suggestionsAt } from "./completion.js";
import { element, toast } from "./dom.js";
import { discard, draft, stage } from "./draft.js";

const checkDelay = 350;

function paint(line) {
  const [, lead, key = "", rest, comment = ""] = line.match(/^([ \t-]*)([\w.-]+(?=\s*=|:\s|:$))?(.*?)((?<=^|\s)#.*)?$/s);
  const row = element("span", "");
  row.append(lead, element("b", key), rest, element("i", comment));
  return row;
}

customElements.define("file-editor", class extends HTMLElement {
  static observedAttributes = ["data-version"];
  lines = [];
  options = [];

  connectedCallback() {
    const parts = ["textarea", "pre", "#suggestions", "#problems", ".standing", "#discard"].map((part) => this.querySelector(part));
    [this.field, this.copy, this.menu, this.problems, this.standing, this.discarder] = parts;
    [this.path, this.schema, this.layers] = [this.dataset.path, JSON.parse(this.dataset.schema), JSON.parse(this.dataset.layers)];
    this.field.addEventListener("input", (event) => this.typed(event));
    this.field.addEventListener("beforeinput", (event) => event.inputType === "insertLineBreak" && this.breakLine(event));
    this.field.addEventListener("keydown", (event) => this.pressed(event));
    for (const type of ["blur", "click"]) this.field.addEventListener(type, () => this.offer([]));
    this.discarder.addEventListener("click", () => (discard(this.path), this.field.focus()));
    this.querySelector("#suggest")?.addEventListener("click", () => (this.field.focus(), this.suggest(true)));
    this.menu.addEventListener("mousedown", (event) => event.preventDefault()); // the field keeps the focus
    addEventListener("draft", () => this.load());
    this.load();
    if (Number(location.hash.slice(1))) this.goTo(Number(location.hash.slice(1)));
  }

  // Somebody has applied another version. The update's other attributes come first.
  attributeChangedCallback() {
    if (this.field) queueMicrotask(() => this.load());
  }

  // load shows the reader's own version if there is one, and otherwise the applied one.
  load() {
    const { files, seen } = draft();
    const own = files[this.path];
    const place = Object.keys(seen).find((path) => `${this.path}/`.startsWith(`${path}/`));
    const text = own?.text ?? JSON.parse(this.dataset.text);
    this.lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
    if (this.field.value !== text.replace(/\r\n?/g, "\n")) this.field.value = text;
    this.field.readOnly = place !== undefined && own?.text === undefined;
    this.discarder.hidden = !(this.path in seen);
    const overtaken = this.path in seen && seen[this.path] !== this.dataset.version;
    this.standing.classList.toggle("alarm", overtaken);
    const standing = this.describe(own, overtaken);
    if (this.standing.textContent !== standing) this.standing.textContent = standing;
    this.draw();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.check(), checkDelay);
  }

  describe(own, overtaken) {
    if (overtaken) return "Somebody has changed this file since you began. The review shows what yours would overwrite.";
    if (this.field.readOnly) return "Your changes delete or replace this file.";
    if (own) return "Changed, and kept in this browser.";
    return this.dataset.version ? "As it is applied." : "A new file.";
  }

  typed(event) {
    const { version, executable, text: applied } = this.dataset;
    const text = this.field.value.replaceAll("\n", this.lineEnd);
    try {
      if (text === JSON.parse(applied)) discard(this.path);
      else stage({ files: { [this.path]: { text, executable: executable === "true" } }, seen: { [this.path]: version } });
    } catch {
      this.draw();
      toast("This browser can keep no more changes. Apply or discard some first.", true);
    }
    if (event.inputType.startsWith("insert") && event.inputType !== "insertFromPaste") this.suggest(false);
    else this.offer([]);
  }

  // draw replaces only the lines that differ, so that a long file stays quick.
  draw() {
    const [old, lines] = [this.lines, this.field.value.split("\n")];
    const shorter = Math.min(old.length, lines.length);
    let [head, tail] = [0, 0];
    while (head < shorter && old[head] === lines[head]) head++;
    while (head + tail < shorter && old.at(-1 - tail) === lines.at(-1 - tail)) tail++;
    const rows = [...this.copy.children];
    for (const row of rows.slice(head, old.length - tail)) row.remove();
    for (const line of lines.slice(head, lines.length - tail)) this.copy.insertBefore(paint(line), rows[old.length - tail] ?? null);
    this.lines = lines;
  }

  async check() {
    const asked = this.timer;
    const { problems, warnings = [] } = await post("dashboard/files/check", JSON.stringify(draft()))
      .then((reply) => reply.json())
      .catch((problem) => ({ problems: [{ file: this.path, message: `It could not be checked: ${problem.message}` }] }));
    if (asked !== this.timer) return;
    for (const row of this.copy.querySelectorAll("[class]")) row.removeAttribute("class");
    const doubts = warnings.filter(({ file }) => file === this.path);
    this.problems.replaceChildren(...problems.map((p) => this.mark(p, "mistake")), ...doubts.map((p) => this.mark(p, "doubt")));
    this.field.ariaInvalid = problems.some(({ file }) => file === this.path);
  }

  // mark marks a problem's line, and returns its entry for the list.
  mark({ file, line = 0, message }, kind) {
    const [entry, words, here] = [element("li", "", kind), element("div", ""), file === this.path];
    if (here && line) {
      this.copy.children[line - 1]?.classList.add(kind);
      words.append(Object.assign(element("button", `Line ${line}`, "plain"), { onclick: () => this.goTo(line) }), ": ");
    } else if (!here) {
      words.append(Object.assign(element("a", file), { href: `files?${new URLSearchParams({ path: file })}#${line}` }), ": ");
    }
    words.append(message);
    entry.append(words);
    return entry;
  }

  goTo(line) {
    const end = this.lines.slice(0, line).join("\n").length;
    this.field.focus();
    this.field.setSelectionRange(end, end);
    this.copy.children[line - 1]?.scrollIntoView({ block: "center" });
  }

  caret() {
    const above = this.field.value.slice(0, this.field.selectionStart).split("\n");
    return { row: above.length - 1, before: above.at(-1) };
  }

  suggest(asked) {
    const { row, before } = this.caret();
    const { typed, options } = suggestionsAt(this, row, before);
    const midWord = /[\w-]/.test(this.lines[row].charAt(before.length));
    this.stem = typed;
    this.offer(!this.field.readOnly && (asked || (!midWord && (typed || /: $/.test(before)))) ? options : []);
    if (asked && this.menu.hidden) toast("There is nothing to suggest here.");
    const { offsetTop, offsetHeight } = this.copy.children[row];
    this.menu.style.top = `${offsetTop + offsetHeight}px`;
    this.menu.style.setProperty("--column", before.length - typed.length);
    this.menu.scrollIntoView({ block: "nearest" });
  }

  offer(options) {
    this.options = options;
    this.menu.hidden = options.length === 0;
    this.menu.replaceChildren(...options.map(({ word, hint = "" }, n) => {
      const item = Object.assign(element("li", word), { id: `option-${n}`, role: "option", onclick: () => this.accept(n) });
      item.append(element("span", hint, "muted"));
      return item;
    }));
    this.choose(0);
  }

  choose(n) {
    this.chosen = (n + this.options.length) % this.options.length;
    for (const [at, item] of [...this.menu.children].entries()) item.ariaSelected = at === this.chosen;
    this.field.ariaActiveDescendantElement = this.menu.children[this.chosen] ?? null;
    this.menu.children[this.chosen]?.scrollIntoView({ block: "nearest" });
  }

  accept(n) {
    const { word, suffix = "" } = this.options[n];
    this.field.selectionStart -= this.stem.length;
    this.insert(word + suffix);
  }

  // Unlike setting the value, this can be undone.
  insert(text) {
    document.execCommand("insertText", false, text);
  }

  // A phone's keyboard sends no key for Enter, only this.
  breakLine(event) {
    event.preventDefault();
    if (this.menu.hidden) this.insert(`\n${this.caret().before.match(/^[ \t]*(- +)?/)[0].replace("-", " ")}`);
    else this.accept(this.chosen);
  }

  // Tab leaves the field unless it takes a suggestion, so the keyboard is never trapped.
  pressed(event) {
    const inMenu = {
      ArrowDown: () => this.choose(this.chosen + 1), ArrowUp: () => this.choose(this.chosen - 1),
      Tab: () => this.accept(this.chosen), Escape: () => this.offer([]),
    };
    const action = event.ctrlKey && event.key === " " ? () => this.suggest(true) : !this.menu.hidden && inMenu[event.key];
    if (/^(Arrow(Left|Right)|Home|End|Page)/.test(event.key)) this.offer([]);
    if (!action || event.isComposing || event.shiftKey) return;
    event.preventDefault();
    action();
  }
});
