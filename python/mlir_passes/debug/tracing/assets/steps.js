// The list of steps by stage, and the steps that the header names.

// Vendors start a pipeline's passes with its name, which leaves no room for what tells them apart.
function shortTitle({ title, stages }) {
  const [words, stage] = [title.split("-"), (stages.at(-1) ?? "").split("-")];
  const shared = words.findIndex((word, index) => word !== stage[index]);
  return title.length > 28 && shared > 1 ? `…${words.slice(shared).join("-")}` : title;
}

// The time of a range of steps. A host's pipeline counts once: as a whole, and not by its passes.
function secondsOf(first, last) {
  let seconds = 0;
  for (let index = last; index >= first; index -= 1 + (steps[index].inside ?? 0)) seconds += steps[index].seconds;
  return seconds;
}

// Why a host's pipeline took longer than its passes.
function timeInside(index) {
  const { inside, seconds } = steps[index];
  const passes = secondsOf(index - inside, index - 1);
  return `Its passes took ${duration(passes)}. The other ${duration(Math.max(0, seconds - passes))} went to setting them up, and to printing the IR around each for this trace.`;
}

const changes = (step, chosen) => step.changed && (chosen === null || step.functions.includes(chosen));

class StepList {
  constructor(onSelect) {
    this.buttons = [];
    this.headings = []; // {node, first, last}: a stage, and the range of its steps.
    const longest = Math.max(1e-9, ...steps.filter((step) => !step.inside).map((step) => step.seconds));
    const open = [];
    let holder = byId("steps"); // An outermost stage has its own, which its heading sticks within.
    steps.forEach((step, index) => {
      let shared = 0;
      while (shared < open.length && open[shared].name === step.stages[shared]) shared++;
      open.length = shared;
      if (!shared) byId("steps").append((holder = element("div")));
      for (const name of step.stages.slice(shared)) {
        const node = element("div", open.length ? "stage" : "stage outermost", element("span", "name", name));
        node.style.setProperty("--depth", open.length);
        holder.append(node);
        open.push({ name, node, first: index });
        this.headings.push(open.at(-1));
      }
      for (const heading of open) heading.last = index;

      const bar = element("span");
      bar.style.width = `${Math.min(100, (100 * step.seconds) / longest)}%`;
      const button = element(
        "button", "step",
        element("span", "sign"), element("span", "name", shortTitle(step)), element("span", "hits"), element("span", "trail"),
        element("span", "growth"), element("span", "time", index ? duration(step.seconds) : ""),
        index && !step.inside ? element("span", "track", bar) : element("span", "track blank"),
      );
      button.style.setProperty("--depth", open.length);
      button.addEventListener("click", () => onSelect(index));
      this.buttons.push(button);
      holder.append(button);
    });
    for (const { node, first, last } of this.headings) {
      node.append(element("span", "growth"), element("span", "time", duration(secondsOf(first, last))), element("span", "track blank"));
    }
  }

  // `parts` has each listing's operations, as `partOf` gives them.
  refresh({ selected, chosen, hideUnchanged }, parts, search, trail) {
    const growth = (first, last) => parts[steps[last].after].size - parts[steps[first].before].size;
    steps.forEach((step, index) => {
      const changed = changes(step, chosen);
      const state = !index ? "input" : step.failed ? "failed" : changed ? "changed" : "unchanged";
      const button = this.buttons[index];
      const [sign, , hits, lines, size] = button.children;
      const gain = search.gain(index);
      button.className = `step ${state}`;
      button.title = index ? `${step.label}: ${state}` : "The IR before the first step";
      sign.textContent = { input: "▸", failed: "✗", changed: "●", unchanged: "=" }[state];
      hits.textContent = gain ? (index ? signed(gain) : number(gain)) : search.isNamed(index) ? "name" : search.opensStage(index) ? "stage" : "";
      const followed = trail.sizeAfter(index);
      lines.textContent = followed === null ? "" : followed ? plural(followed, "line") : "gone";
      size.textContent = !index ? number(parts[0].size) : changed ? signed(growth(index, index)) : "";
      button.hidden = hideUnchanged && state === "unchanged" && index !== selected && !search.marks(index);
      button.setAttribute("aria-current", index === selected);
    });
    for (const { node, first, last } of this.headings) {
      node.hidden = this.buttons.slice(first, last + 1).every((button) => button.hidden);
      node.children[1].textContent = growth(first, last) ? signed(growth(first, last)) : "";
    }
    byId("shown").textContent = search.pattern
      ? `${plural(steps.filter((_, index) => search.marks(index)).length, "step")} marked`
      : `${this.buttons.filter((button) => !button.hidden).length - 1} of ${steps.length - 1} shown`;
  }

  reveal(index) {
    const button = this.buttons[index];
    // The heading that sticks to the top takes several lines if its name is long.
    button.style.scrollMarginTop = `${button.parentNode.querySelector(".outermost")?.offsetHeight ?? 0}px`;
    button.scrollIntoView({ block: "nearest" });
    if (document.activeElement.classList.contains("step")) button.focus();
  }

  // The nearest listed step from `from` on, or -1.
  nearest(from, direction) {
    while (this.buttons[from]?.hidden) from += direction;
    return this.buttons[from] ? from : -1;
  }
}

// The header's figures, for the chosen function if there is one. A host's pipeline goes by its passes.
function showTotals(parts, chosen, onSelect) {
  const passes = steps.filter((step) => !step.inside && changes(step, chosen));
  const [first, last] = [parts[0].size, parts[steps.at(-1).after].size];
  byId("totals").textContent = chosen === null
    ? report.summary
    : `${plural(passes.length, "step")} changed @${report.functions[chosen]}, ${number(first)} → ${plural(last, "operation")}`;
  const show = (id, heading, measure, format) => {
    const values = steps.map((step) => (step.inside || (chosen !== null && !changes(step, chosen)) ? 0 : measure(step)));
    const most = values.reduce((a, b) => Math.max(a, b));
    const index = values.indexOf(most);
    byId(id).replaceChildren(element("span", "dim", heading), element("span", "name", shortTitle(steps[index])), format(most));
    Object.assign(byId(id), { hidden: most <= 0, title: steps[index].label, onclick: () => onSelect(index) });
  };
  // MLIR does not time a pass on each function.
  show("slowest", chosen === null ? "Slowest" : "Slowest of them", (step) => step.seconds, duration);
  show("grew-most", "Grew most", (step) => parts[step.after].size - parts[step.before].size, (by) => `+${plural(by, "op")}`);
}
