// What can be typed at the caret, going by a file's schema. It reads indentation alone, since a file that is being typed seldom parses.

// A list's dash counts as indentation.
function outline(line) {
  const [, lead, key] = line.match(/^([ -]*)(?:([\w-]+):(?: |$))?/);
  return { depth: lead.length, key, opensItem: lead.includes("-"), blank: /^\s*(#|$)/.test(line) };
}

function parentsOf(lines, row, depth) {
  const keys = [];
  for (const line of lines.slice(0, row).map(outline).reverse()) {
    if (!line.key || line.depth >= depth) continue;
    keys.unshift(line.key);
    depth = line.depth;
  }
  return keys;
}

// siblingsOf lists the keys that the same block has already.
function siblingsOf(lines, row, { depth, opensItem }) {
  const keys = [];
  for (const step of opensItem ? [1] : [-1, 1]) {
    for (let n = row + step; n in lines; n += step) {
      const line = outline(lines[n]);
      if (line.blank || line.depth > depth) continue;
      if (line.depth < depth || (line.opensItem && step > 0)) break;
      keys.push(line.key);
      if (line.opensItem) break;
    }
  }
  return keys;
}

function shapeAt(schema, keys) {
  return keys.reduce((shape, key) => {
    const child = shape.properties?.[key] || shape.additionalProperties || {};
    return child.items ?? child;
  }, schema);
}

function valuesAt({ schema, layers }, keys) {
  const shape = shapeAt(schema, keys);
  const refersToLayer = ["variants.id", "parents"].includes(keys.join("."));
  const words = refersToLayer ? layers : (shape.enum ?? shape.examples ?? (shape.type?.includes("boolean") ? ["true", "false"] : []));
  return words.map((word) => ({ word }));
}

function keyOption([word, shape]) {
  const isBlock = shape.type?.some((type) => type === "object" || type === "array");
  const range = shape.maximum < 1e9 ? `${shape.minimum} to ${shape.maximum}` : "";
  return { word, suffix: isBlock ? ":" : ": ", hint: range };
}

function optionsAt(file, row, lead) {
  const { schema, lines } = file;
  if (Array.isArray(schema)) {
    const isFree = (key) => !lines.some((line) => line.startsWith(`${key}=`));
    return lead === "" ? schema.filter(isFree).map((word) => ({ word, suffix: "=" })) : [];
  }
  const here = outline(lead);
  const parents = parentsOf(lines, row, here.depth);
  if (here.key) return /^[ -]*[\w-]+: +(\[([\w-]+, *)*)?$/.test(lead) ? valuesAt(file, [...parents, here.key]) : [];
  if (here.depth < lead.length) return [];
  const { properties } = shapeAt(schema, parents);
  if (!properties) return here.opensItem ? valuesAt(file, parents) : [];
  const given = siblingsOf(lines, row, here);
  return Object.entries(properties).filter(([key]) => !given.includes(key)).map(keyOption);
}

// suggestionsAt takes a file's schema, layers and lines, and the text before the caret in one row.
export function suggestionsAt(file, row, before) {
  const [typed] = before.match(/(?<![\w.])(\w[\w.-]*)?$/);
  const all = file.schema ? optionsAt(file, row, before.slice(0, before.length - typed.length)) : [];
  const options = all.filter(({ word }) => word.startsWith(typed));
  const isWhole = options.some(({ word, suffix }) => word === typed && !suffix);
  return { typed, options: isWhole ? [] : options };
}
