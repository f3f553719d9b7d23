// Uploading, deleting, and reviewing and applying the draft. The elements are custom ones, so that they also come to life
// when an update brings them.

import "./editor.js";
import { post, request } from "./api.js";
import { byId, complain, element, on, toast } from "./dom.js";
import { discard, draft, settle, stage } from "./draft.js";

customElements.define("draft-bar", class extends HTMLElement {
  connectedCallback() {
    addEventListener("draft", () => this.show());
    this.show();
  }

  show() {
    const count = Object.keys(draft().seen).length;
    const words = count === 0 ? "Nothing changes until you apply it." : `${count} ${count === 1 ? "change" : "changes"} not applied yet.`;
    if (this.firstChild?.textContent === words) return;
    const link = Object.assign(element("a", "Review and apply", "button"), { href: "changes", hidden: count === 0 });
    this.replaceChildren(element("span", words), link);
  }
});

on("click", "[data-delete]", ({ dataset: { delete: path, version } }) => {
  stage({ files: { [path]: null }, seen: { [path]: version } });
  toast("It will be deleted when you apply your changes.");
});

async function upload(form, file) {
  const unzip = "unzip" in form.dataset;
  if (file.size > form.dataset.limit) throw new Error(`it is larger than ${form.dataset.limit / 2 ** 30} GiB, which is the limit`);
  const path = [form.dataset.upload, ...form.elements.folder.value.split("/"), unzip ? "" : file.name].filter(Boolean).join("/");
  const reply = await request(`/api/v1/uploads?${new URLSearchParams({ path, unzip })}`, { method: "POST", body: file });
  stage(await reply.json());
}

on("submit", "[data-upload]", async (form, event) => {
  event.preventDefault();
  const [button, files] = [form.querySelector("button"), [...form.elements.files.files]];
  const say = (text, className) => byId("uploaded").replaceChildren(element("span", text, className));
  button.disabled = true;
  let file;
  try {
    for (file of files) {
      say(`Uploading ${file.name}…`);
      await upload(form, file);
    }
    say(`Uploaded ${files.map(({ name }) => name).join(", ")}. Review your changes to apply them.`);
    form.elements.files.value = "";
  } catch (problem) {
    const reason = problem.name === "QuotaExceededError" ? "this browser can keep no more changes, so apply the others first" : problem.message;
    say(`${file.name} was not taken: ${reason}.`, "alarm");
  }
  button.disabled = false;
});

// A plan stays as it was drawn, so that Apply does only what has been read. The controller refuses one that is out of date.
customElements.define("edit-review", class extends HTMLElement {
  connectedCallback() {
    const [restore, revert] = [Number(this.dataset.restore), Number(this.dataset.revert)];
    this.way = restore || revert ? { restore, revert, seen: {} } : undefined;
    this.addEventListener("submit", (event) => this.apply(event));
    if (!this.way) addEventListener("draft", () => this.leaving || this.show());
    this.show();
  }

  async show() {
    const edit = (this.edit = this.way ?? draft());
    this.inert = true;
    const drawn = await post("dashboard/files/review", JSON.stringify(edit), { patience: 120_000 })
      .then((reply) => reply.json())
      .catch((problem) => ({ problem }));
    if (edit !== this.edit) return;
    if (drawn.problem) this.replaceChildren(element("p", `There is no plan: ${drawn.problem.message}. Reload to try again.`, "alarm"));
    else this.innerHTML = drawn.html;
    this.inert = false;
  }

  async apply(event) {
    event.preventDefault();
    const [edit, button] = [this.edit, byId("apply")];
    button.disabled = true;
    try {
      const reply = await post("applies", JSON.stringify({ ...edit, ...JSON.parse(event.target.dataset.agreed) }), { patience: 120_000 });
      const { number } = await reply.json();
      this.leaving = true;
      if (!this.way) settle(edit);
      location.replace(new URL(`applies/${number}`, document.baseURI));
    } catch (problem) {
      complain(problem);
      this.show();
    }
  }
});

on("click", "[data-discard]", (button) => discard(button.dataset.discard));
