// The view as the address's fragment: #step=cse%232&function=main&search=arith.addi
// It holds names and not positions, so a link outlives small changes to the pipeline.

const FIRST_STEP = culprit >= 0 ? culprit : Math.max(0, steps.findIndex((step) => step.changed));

// A view is {selected, chosen, query, followed, hideUnchanged, allLines}. `followed` is the names of
// origins, a line for each. `missing` is what this report lacks.
function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const missing = [];
  const position = (key, names) => {
    const index = names.indexOf(fields.get(key));
    if (index < 0 && fields.has(key)) missing.push(`${key} “${fields.get(key)}”`);
    return index < 0 ? null : index;
  };
  const view = {
    selected: position("step", steps.map((step) => step.label)) ?? FIRST_STEP,
    chosen: position("function", report.functions),
    query: fields.get("search") ?? "",
    followed: fields.getAll("follow").join("\n"),
    hideUnchanged: fields.get("steps") === "changed",
    allLines: fields.get("lines") === "all",
  };
  return { view, missing };
}

const namesIn = (followed) => (followed ? followed.split("\n") : []);

function addressOf({ selected, chosen, query, followed, hideUnchanged, allLines }) {
  const fields = new URLSearchParams({ step: steps[selected].label });
  if (chosen !== null) fields.set("function", report.functions[chosen]);
  if (query) fields.set("search", query);
  for (const name of namesIn(followed)) fields.append("follow", name);
  if (hideUnchanged) fields.set("steps", "changed");
  if (allLines) fields.set("lines", "all");
  return `#${fields}`;
}

// Makes the view one that Back returns to, or with `amend` puts it in place of the last one.
function writeAddress(view, amend) {
  if (addressOf(view) === addressOf(readAddress().view)) return;
  history[amend ? "replaceState" : "pushState"](null, "", addressOf(view));
}
