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
        element("span", "sign"), element("span", "name", shortTitle(step)), element("span", "hits"),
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
  refresh({ selected, chosen, hideUnchanged }, parts, search) {
    const growth = (first, last) => parts[steps[last].after].size - parts[steps[first].before].size;
    steps.forEach((step, index) => {
      const changed = step.changed && (chosen === null || step.functions.includes(chosen));
      const state = !index ? "input" : step.failed ? "failed" : changed ? "changed" : "unchanged";
      const button = this.buttons[index];
      const [sign, , hits, size] = button.children;
      const gain = search.gain(index);
      button.className = `step ${state}`;
      button.title = index ? `${step.label}: ${state}` : "The IR before the first step";
      sign.textContent = { input: "▸", failed: "✗", changed: "●", unchanged: "=" }[state];
      hits.textContent = gain ? (index ? signed(gain) : number(gain)) : search.isNamed(index) ? "name" : "";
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

// Names the slowest step and the one that grew the IR most. A host's pipeline goes by its passes.
function showExtremes(onSelect) {
  const size = (listing) => sum(report.listings[listing].ops.map(([, count]) => count));
  const show = (id, heading, measure, format) => {
    const values = steps.map((step) => (step.inside ? 0 : measure(step)));
    const most = values.reduce((a, b) => Math.max(a, b));
    if (most <= 0) return;
    const index = values.indexOf(most);
    byId(id).append(element("span", "dim", heading), element("span", "name", shortTitle(steps[index])), format(most));
    Object.assign(byId(id), { hidden: false, title: steps[index].label });
    byId(id).addEventListener("click", () => onSelect(index));
  };
  show("slowest", "Slowest", (step) => step.seconds, duration);
  show("grew-most", "Grew most", (step) => size(step.after) - size(step.before), (by) => `+${plural(by, "op")}`);
}
