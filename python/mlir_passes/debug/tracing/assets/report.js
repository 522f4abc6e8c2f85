// The view: which step, function and search are shown, and the controls and keys that change it.

const view = { selected: 0 }; // See `readAddress`. The page and the address follow from it alone.
const select = (selected) => selected >= 0 && change({ selected });
const list = new StepList(select);
const diff = new DiffView(byId("diff"), (listing, line) => follow(listing, line));
let parts = null; // Each listing's part that is in view, once they are all read.
let search = new Search("", null);
let trail = new Trail([]);
let surveyed = Promise.resolve();
let moveCursor = null;
let typing = false; // Whether the last change was to the search, so that a word is one Back.
let pressed = false; // Whether a key is down.
let held = false; // Whether a key repeats. Browsers limit how often the address may change.

function change(changes) {
  const wasTyping = typing;
  typing = "query" in changes && changes.query !== "";
  show(changes);
  if (!held) writeAddress(view, typing && wasTyping);
}

function show(changes) {
  const old = { ...view };
  const differs = (...keys) => keys.some((key) => view[key] !== old[key]);
  Object.assign(view, changes);
  byId("function").value = view.chosen ?? "";
  byId("search").value = view.query;
  byId("hide-unchanged").checked = view.hideUnchanged;
  byId("whole").checked = view.allLines;
  announce("");
  if (differs("chosen")) parts = null;
  if (differs("chosen", "query")) search = new Search(view.query, view.chosen);
  if (differs("followed")) trail = new Trail(namesIn(view.followed));
  if (differs("chosen", "query", "followed")) surveyed = survey();
  byId("following").hidden = !view.followed;
  byId("followed").textContent = trail.names.slice(0, 3).join(", ") + (trail.names.length > 3 ? ", …" : "");
  refresh();
  if (differs("selected")) list.reveal(view.selected);
  if (differs("selected", "chosen", "query", "allLines")) drawStep();
  else if (differs("followed")) markTrail();
}

// A click on a line follows its operation, or stops following it.
const follow = latestOnly(byId("following"), async (overtaken, listing, line) => {
  const [all, origins] = await Promise.all([originNames, originsOf(listing)]);
  const followed = origins[line].map((origin) => all[origin]).join("\n");
  if (overtaken()) return;
  if (followed) change({ followed: followed === view.followed ? "" : followed });
  else announce("That line has no source location to follow it by.");
});

// The rows stay, and with them a selection that the click has begun.
const markTrail = latestOnly(byId("followed"), async (overtaken) => {
  const sides = [diff.old, diff.now].filter(Boolean);
  const found = await Promise.all(sides.map((side) => trail.linesIn(side.listing)));
  if (overtaken()) return;
  sides.forEach((side, index) => (side.followed = found[index]));
  diff.markFollowed();
});

function refresh() {
  if (!parts) return;
  list.refresh(view, parts, search, trail);
  moveCursor(view.selected);
}

// What needs every listing: the chosen function's operations, the search's matches and the trail.
const survey = latestOnly(byId("steps"), async (overtaken) => {
  if (!parts) {
    const read = [];
    for (const listing of report.listings.keys()) {
      read.push(await partOf(listing, view.chosen));
      if (overtaken()) return;
    }
    parts = read;
    showTotals(parts, view.chosen, select);
    moveCursor = drawChart(parts, view.chosen, select);
    refresh();
    list.reveal(view.selected);
  }
  for (const listing of search.pattern || view.followed ? report.listings.keys() : []) {
    if (search.pattern) await search.count(listing);
    if (view.followed) await trail.count(listing);
    if (overtaken()) return;
    if (listing % 10 === 0) refresh();
  }
  refresh();
});

const drawStep = latestOnly(byId("diff"), async (overtaken) => {
  const { selected, chosen, allLines } = view;
  const { pattern } = search;
  const step = steps[selected];
  const read = async (listing, culprits = []) => {
    const [lines, part, followed] = await Promise.all([linesOf(listing), partOf(listing, chosen), trail.linesIn(listing)]);
    return { listing, lines, followed, ...part, culprits: new Set(culprits), unspelled: await unspelledMatches(listing, lines, pattern) };
  };
  const [old, now, stored] = await Promise.all([
    step.runs && read(step.before, step.culprits?.[0]),
    read(step.after, step.culprits?.[1]),
    step.runs && unpack(step.runs),
  ]);
  if (overtaken()) return;
  describeStep(selected, old ?? now, now);
  const rows = rowsOf(stored ?? [["same", 0, now.lines.length, 0, now.lines.length]], old ?? now, now);
  const differs = rows.some((row) => row.kind !== "same");
  let note = "";
  if (!rows.length) note = `@${report.functions[chosen]} does not exist at this step.`;
  else if (selected && !differs) {
    if (!step.changed) note = step.failed ? "The step failed before it changed the IR." : "This step changed nothing.";
    else if (chosen !== null) note = `This step did not change @${report.functions[chosen]}.`;
    else note = report.invisible;
  }
  const after = step.failed ? `As ${titleOf(step)} left it` : `After ${titleOf(step)}`;
  diff.show({
    old: differs ? old : null,
    now,
    rows: differs ? rows : rows.filter((row) => row.j >= 0),
    heads: differs ? ["Before", after] : [selected ? after : "Before the first step"],
    note,
    subject: `${selected} ${chosen}`,
    whole: !differs || allLines,
    pattern,
  });
});

function describeStep(index, before, after) {
  const step = steps[index];
  byId("step-title").textContent = titleOf(step);
  byId("step-text").textContent = step.text === titleOf(step).replace(/#\d+$/, "") ? "" : step.text;
  byId("time-inside").textContent = step.inside ? timeInside(index) : "";
  const size = (before.size === after.size ? "" : `${number(before.size)} → `) + plural(after.size, "operation");
  const where = view.chosen === null ? "" : ` in @${report.functions[view.chosen]}`;
  byId("step-facts").textContent = (index ? `${duration(step.seconds)} · ` : "") + size + where;
  byId("op-changes").replaceChildren(
    ...opChanges(before, after).map(([name, by]) => element("span", by > 0 ? "plus" : "minus", `${signed(by)} ${name}`)),
  );
  byId("failure").hidden = !(step.failed || (culprit < 0 && report.error && index === steps.length - 1));
}

// Each Enter waits for the search to end, and is then taken in turn.
async function goToMatch(direction, mayStay) {
  const asked = search;
  await surveyed;
  if (asked !== search || !search.pattern) return;
  const index = search.next(view.selected, direction, mayStay);
  if (index < 0) announce("Nothing matches.");
  else select(index);
}

// Shows the failure's operation, also if the view was on another function or on a match.
function showFailure() {
  change({ selected: culprit < 0 ? steps.length - 1 : culprit, chosen: null, query: "" });
  diff.subject = null;
  drawStep();
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
}

const KEYS = {
  j: () => select(list.nearest(view.selected + 1, 1)),
  k: () => select(list.nearest(view.selected - 1, -1)),
  ArrowDown: () => KEYS.j(),
  ArrowUp: () => KEYS.k(),
  Home: () => select(0),
  End: () => select(list.nearest(steps.length - 1, -1)),
  n: () => diff.move(1),
  p: () => diff.move(-1),
  ".": () => diff.moveAlongTrail(1),
  ",": () => diff.moveAlongTrail(-1),
  u: () => byId("hide-unchanged").click(),
  a: () => byId("whole").click(),
  f: () => byId("function").focus(),
  c: () => copyIR(view.selected),
  d: () => downloadIR(view.selected),
  t: switchTheme,
  "/": () => byId("search").select(),
  "?": () => byId("keys").showModal(),
};

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || byId("keys").open) return;
  [pressed, held] = [true, event.repeat];
  const inSearch = target === byId("search");
  // On any other button, Enter presses it.
  const isFree = inSearch || target.matches("body, #diff, .step[aria-current=true]");
  if (target === byId("function")) {
    if (key !== "Escape" && key !== "Enter") return;
    target.blur();
  } else if (key === "Escape") {
    if (inSearch) target.blur();
    change(view.query || inSearch ? { query: "" } : { followed: "" });
  } else if (key === "Enter" && isFree) {
    if (inSearch) target.blur();
    goToMatch(event.shiftKey ? -1 : 1, inSearch);
  } else if (!inSearch && Object.hasOwn(KEYS, key) && !(target === byId("diff") && key.length > 1)) {
    KEYS[key](); // With the focus on the diff, the arrow keys scroll it instead.
  } else return;
  event.preventDefault();
}

function followAddress() {
  const { view: wanted, missing } = readAddress();
  typing = false;
  show(wanted);
  if (missing.length) announce(`This report has no ${missing.join(" and no ")}.`);
}

report.functions.forEach((name, index) => byId("function").append(new Option(`@${name}`, index)));
if (report.error) {
  const headline = culprit < 0 ? "The run failed" : `${steps[culprit].label} failed`;
  byId("failure").children[0].textContent = headline;
  byId("failure").children[1].textContent = report.error;
  Object.assign(byId("show-failure"), { hidden: false, textContent: `✗ ${headline}` });
}
const on = (id, type, listener) => byId(id).addEventListener(type, ({ target }) => listener(target));
on("function", "change", (menu) => {
  if (!pressed) menu.blur(); // It would take the keys, which someone who chose by mouse does not expect.
  change({ chosen: menu.value === "" ? null : Number(menu.value) });
});
on("search", "input", ({ value }) => change({ query: value }));
on("hide-unchanged", "change", ({ checked }) => change({ hideUnchanged: checked }));
on("whole", "change", ({ checked }) => change({ allLines: checked }));
on("show-failure", "click", showFailure);
on("stop-following", "click", () => change({ followed: "" }));
on("theme", "click", switchTheme);
on("help", "click", KEYS["?"]);
on("copy", "click", KEYS.c);
on("download", "click", KEYS.d);
on("next-change", "click", KEYS.n);
on("previous-change", "click", KEYS.p);
document.addEventListener("keydown", onKey);
document.addEventListener("keyup", () => {
  if (held) writeAddress(view, true);
  pressed = held = false;
});
addEventListener("hashchange", followAddress);
followAddress();
