// merge makes one element's children like another's. It keeps the nodes that it
// can, and with them focus, scroll positions and whatever is being typed.
export function merge(parent, model) {
  const wanted = new Set([...model.children].map((child) => child.id));
  const byId = new Map();
  for (const child of [...parent.children].filter((child) => child.id)) {
    if (wanted.has(child.id)) byId.set(child.id, child);
    else child.remove();
  }
  let next = parent.firstChild;
  for (const fresh of [...model.childNodes]) {
    const old = fresh.id ? byId.get(fresh.id) : next?.nodeName === fresh.nodeName && !next.id && next;
    byId.delete(fresh.id);
    if (!old) {
      parent.insertBefore(fresh, next);
      continue;
    }
    // Moving a node would cost it its focus, so what has no ID gives way instead.
    while (next !== old && !next.id) next = removeAndAdvance(next);
    if (old === next) next = next.nextSibling;
    else parent.insertBefore(old, next);
    update(old, fresh);
  }
  while (next) next = removeAndAdvance(next);
}

function removeAndAdvance(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

// These attributes are the reader's or the script's, and not the server's.
const local = new Set(["open", "disabled", "data-trouble"]);

function update(old, fresh) {
  if (old.isEqualNode(fresh) || old.matches?.("#travel:active")) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !local.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old.type === "range") old.value = fresh.value;
  if (!old.hasAttribute("data-own")) merge(old, fresh);
}
