// The list of steps, the controls and the keys.

const view = new DiffView(byId("diff"));
const moveCursor = drawChart(select);
const buttons = [];
const headings = []; // {node, members}: a stage, and the indices of its steps.
const culprit = steps.findIndex((step) => step.failed);
let selected = 0;
let chosen = null; // The index of the function to show, in report.functions.
let pattern = null;
let hits = new Map(); // Matches by listing.
let drawing = 0; // Counters by which slow work notices that it is out of date.
let searching = 0;

const changes = (step) => step.changed && (chosen === null || step.functions.includes(chosen));
const titleOf = (step) => (step.whole ? step.label : step.title);
const named = (step) => pattern !== null && step.label.search(pattern) >= 0;
const found = (step) => named(step) || hits.get(step.after) > 0;

// Vendors start a pipeline's passes with its name, which leaves no room for what tells them apart.
function shortTitle({ title, stages }) {
  const [words, stage] = [title.split("-"), (stages.at(-1) ?? "").split("-")];
  const shared = words.findIndex((word, index) => word !== stage[index]);
  return title.length > 28 && shared > 1 ? `…${words.slice(shared).join("-")}` : title;
}

function buildList() {
  const longest = Math.max(1e-9, ...steps.filter((step) => !step.whole).map((step) => step.seconds));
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
      open.push({ name, node, members: [] });
      headings.push(open.at(-1));
    }
    for (const heading of open) heading.members.push(index);

    const bar = element("span");
    bar.style.width = `${Math.min(100, (100 * step.seconds) / longest)}%`;
    const button = element(
      "button", "step",
      element("span", "sign"), element("span", "name", shortTitle(step)), element("span", "hits"),
    );
    if (index) button.append(element("span", "time", duration(step.seconds)));
    if (index && !step.whole) button.append(element("span", "track", bar));
    button.style.setProperty("--depth", open.length);
    button.addEventListener("click", () => select(index));
    buttons.push(button);
    holder.append(button);
  });
  for (const { node, members } of headings) {
    const seconds = sum(members.map((index) => (steps[index].whole ? 0 : steps[index].seconds)));
    node.append(element("span", "time", duration(seconds)));
  }
}

function refreshList() {
  steps.forEach((step, index) => {
    const state = !index ? "input" : step.failed ? "failed" : changes(step) ? "changed" : "unchanged";
    const button = buttons[index];
    button.className = `step ${state}`;
    button.title = index ? `${step.label}: ${state}` : "The IR before the first step";
    button.children[0].textContent = { input: "▸", failed: "✗", changed: "●", unchanged: "=" }[state];
    button.children[2].textContent = hits.get(step.after) || (named(step) ? "name" : "");
    button.hidden = state === "unchanged" && byId("hide-unchanged").checked;
  });
  for (const { node, members } of headings) node.hidden = members.every((i) => buttons[i].hidden);
  const shown = steps.filter((_, index) => index && !buttons[index].hidden);
  byId("shown").textContent = pattern
    ? `matches in ${plural(shown.filter(found).length, "step")}`
    : `${shown.length} of ${steps.length - 1} shown`;
}

function select(index) {
  buttons[selected].removeAttribute("aria-current");
  selected = index;
  buttons[index].setAttribute("aria-current", "true");
  buttons[index].scrollIntoView({ block: "nearest" });
  if (document.activeElement.classList.contains("step")) buttons[index].focus();
  moveCursor(index);
  const step = steps[index];
  byId("step-title").textContent = titleOf(step);
  byId("step-text").textContent = step.text === titleOf(step).replace(/#\d+$/, "") ? "" : step.text;
  const [before, after] = [step.before, step.after].map((listing) =>
    sum(report.listings[listing].dialects.map(([, count]) => count)),
  );
  const size = (before === after ? "" : `${number(before)} → `) + plural(after, "operation");
  byId("step-facts").textContent = index ? `${duration(step.seconds)} · ${size}` : size;
  byId("op-changes").replaceChildren(
    ...step.ops.map(([name, by]) =>
      element("span", by > 0 ? "plus" : "minus", `${by > 0 ? "+" : "−"}${number(Math.abs(by))} ${name}`),
    ),
  );
  byId("failure").hidden = !(step.failed || (culprit < 0 && report.error && index === steps.length - 1));
  drawDiff();
}

async function drawDiff() {
  const turn = ++drawing;
  const step = steps[selected];
  byId("diff").setAttribute("aria-busy", "true");
  const [old, now, oldExtent, newExtent, packed] = await Promise.all([
    step.runs && linesOf(step.before),
    linesOf(step.after),
    extentOf(step.before, chosen),
    extentOf(step.after, chosen),
    step.runs && inflate(step.runs),
  ]);
  if (turn !== drawing) return;
  const runs = packed ? JSON.parse(packed) : [["same", 0, now.length, 0, now.length]];
  const rows = rowsOf(runs, oldExtent, newExtent);
  const differs = rows.some((row) => row.kind !== "same");
  let note = "";
  if (!rows.length) note = `@${report.functions[chosen]} does not exist at this step.`;
  else if (selected && !differs) {
    if (!step.changed) note = step.failed ? "The step failed before it changed the IR." : "This step changed nothing.";
    else if (chosen !== null) note = `This step did not change @${report.functions[chosen]}.`;
    else note = report.invisible;
  }
  const after = step.failed ? `As ${titleOf(step)} left it` : `After ${titleOf(step)}`;
  view.show({
    old: differs ? old : null,
    now,
    rows: differs ? rows : rows.filter((row) => row.j >= 0),
    heads: differs ? ["Before", after] : [selected ? after : "Before the first step"],
    note,
    whole: !differs || byId("whole").checked,
    pattern,
  });
  byId("diff").setAttribute("aria-busy", "false");
}

// Counts the matches in one listing at a time, so that typing and scrolling go on meanwhile.
async function search() {
  const turn = ++searching;
  pattern = searchPattern(byId("search").value);
  hits = new Map();
  refreshList();
  drawDiff();
  byId("steps").setAttribute("aria-busy", "true");
  for (let listing = 0; pattern && listing < report.listings.length; listing++) {
    const text = chosen === null
      ? await inflate(report.listings[listing].text)
      : (await linesOf(listing)).slice(...(await extentOf(listing, chosen))).join("\n");
    await new Promise((resume) => setTimeout(resume));
    if (turn !== searching) return;
    hits.set(listing, text.match(pattern)?.length ?? 0);
    if (listing % 10 === 0) refreshList();
  }
  refreshList();
  byId("steps").setAttribute("aria-busy", "false");
}

// Selects the nearest listed step from `from` on that is `wanted`.
function walk(from, direction, wanted = () => true) {
  for (let index = from; index >= 0 && index < steps.length; index += direction) {
    if (!buttons[index].hidden && wanted(steps[index])) {
      select(index);
      return true;
    }
  }
  return false;
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
}

const KEYS = {
  j: () => walk(selected + 1, 1),
  k: () => walk(selected - 1, -1),
  ArrowDown: () => KEYS.j(),
  ArrowUp: () => KEYS.k(),
  Home: () => walk(0, 1),
  End: () => walk(steps.length - 1, -1),
  n: () => view.move(1),
  p: () => view.move(-1),
  u: () => byId("hide-unchanged").click(),
  a: () => byId("whole").click(),
  f: () => byId("function").focus(),
  t: switchTheme,
  "/": () => byId("search").select(),
  "?": () => byId("keys").showModal(),
};

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
  if (target === byId("search") || target === byId("function")) {
    if (key === "Escape" && target === byId("search")) {
      target.value = "";
      search();
    } else if (key === "Enter" && target === byId("search")) {
      if (!walk(selected + 1, 1, found)) walk(0, 1, found);
    }
    if (key === "Escape" || key === "Enter") {
      event.preventDefault();
      target.blur();
    }
  } else if (pattern && key === "Enter" && target === document.body) {
    if (!walk(selected + 1, 1, found)) walk(0, 1, found);
  } else if (pattern && key === "Escape") {
    byId("search").value = "";
    search();
  } else if (Object.hasOwn(KEYS, key) && !(target === byId("diff") && key.length > 1)) {
    event.preventDefault(); // With the focus on the diff, the arrow keys scroll it instead.
    KEYS[key]();
  }
}

byId("totals").textContent = report.summary;
report.functions.forEach((name, index) => byId("function").append(new Option(`@${name}`, index)));
if (report.error) {
  const at = culprit < 0 ? steps.length - 1 : culprit;
  const headline = culprit < 0 ? "The run failed" : `${steps[at].label} failed`;
  byId("failure").children[0].textContent = headline;
  byId("failure").children[1].textContent = report.error;
  Object.assign(byId("show-failure"), { hidden: false, textContent: `✗ ${headline}` });
  byId("show-failure").addEventListener("click", () => select(at));
}
byId("function").addEventListener("change", ({ target }) => {
  chosen = target.value === "" ? null : Number(target.value);
  search();
});
byId("search").addEventListener("input", search);
byId("hide-unchanged").addEventListener("change", refreshList);
byId("whole").addEventListener("change", drawDiff);
byId("theme").addEventListener("click", switchTheme);
byId("help").addEventListener("click", KEYS["?"]);
byId("next-change").addEventListener("click", KEYS.n);
byId("previous-change").addEventListener("click", KEYS.p);
document.addEventListener("keydown", onKey);

buildList();
refreshList();
select(culprit >= 0 ? culprit : Math.max(0, steps.findIndex((step) => step.changed)));
