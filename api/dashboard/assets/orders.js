// Buttons that call the API. One that asks first shows the controller's plan for that very request.

import { pause, post } from "./api.js";
import { byId, complain, element, on, toast } from "./dom.js";

const [dialog, plan, yes] = ["confirm", "plan", "yes"].map(byId);

const valueOf = (field) => ({ checkbox: field.checked, number: Number(field.value) })[field.type] ?? field.value;

// orderOf copies all that it needs, since the button may change while the question is open.
function orderOf(button) {
  const fields = [...(button.form?.elements ?? [])].filter((field) => field.name).map((field) => [field.name, valueOf(field)]);
  const body = JSON.stringify({ ...Object.fromEntries(fields), ...JSON.parse(button.dataset.body ?? "{}") });
  return { ...button.dataset, body, button };
}

// Orders that have just been given. The same one again is a slip of the finger.
const given = new Set();

async function carryOut({ post: route, method, body, done, button }) {
  const key = [method, route, body].join();
  if (given.has(key)) return;
  given.add(key);
  button.disabled = true;
  await post(route, body, { method }).then(() => toast(done), complain);
  button.disabled = false;
  await pause(1000);
  given.delete(key);
}

async function planOf({ post: route, method, body }) {
  try {
    return await (await post(route.replace(/\?|$/, "/plan$&"), body, { method })).json();
  } catch (problem) {
    if (problem.status < 500) return { warnings: [`This cannot be done: ${problem.message}.`], refused: true };
    return { warnings: ["The controller did not say what this would do."] };
  }
}

let asked;

async function ask(order) {
  asked = order;
  byId("question").textContent = order.ask;
  plan.replaceChildren(element("li", "Working out what this would do…", "muted"));
  Object.assign(yes, { textContent: order.button.textContent, disabled: true, hidden: false });
  yes.classList.toggle("danger", order.button.classList.contains("danger"));
  dialog.showModal();
  const { steps = [], warnings, refused } = await planOf(order);
  if (asked !== order) return;
  plan.replaceChildren(...warnings.map((text) => element("li", text, "alarm")), ...steps.map((text) => element("li", text)));
  Object.assign(yes, { disabled: false, hidden: Boolean(refused) });
}

// The second half of a double click may land on a button that has only just appeared.
on("click", "#confirm button", (button, event) => {
  if (event.detail > 1) event.preventDefault();
  else if (button === yes) carryOut(asked);
});

on("click", "[data-post]", (button, event) => {
  event.preventDefault();
  if (event.detail > 1 || button.form?.reportValidity() === false) return;
  const order = orderOf(button);
  if (order.ask) ask(order);
  else carryOut(order);
});
