// The side-by-side view. Rows are drawn in chunks, as they come near the window.

const CONTEXT = 3;
const CHUNK = 50;
const ROW_HEIGHT = 18;

// Rows {kind, i, j, operands} from a step's runs. A side that has no line there has -1.
function rowsOf(runs, oldPart, newPart) {
  const within = (line, stop, { from, to }) => (line < stop && line >= from && line < to ? line : -1);
  const rows = [];
  for (const [kind, old, oldStop, now, nowStop, operands] of runs) {
    for (let k = 0; k < Math.max(oldStop - old, nowStop - now); k++) {
      const i = within(old + k, oldStop, oldPart);
      const j = within(now + k, nowStop, newPart);
      if (i >= 0 || j >= 0) rows.push({ kind, i, j, operands });
    }
  }
  return rows;
}

function textBefore(cell, node, offset) {
  const range = document.createRange();
  range.setStart(cell, 0);
  range.setEnd(node, offset);
  return range.toString();
}

class DiffView {
  constructor(pane) {
    this.pane = pane;
    this.chunks = [];
    this.stops = [];
    this.observer = new IntersectionObserver(
      (entries) => entries.forEach((entry) => entry.isIntersecting && this.fill(entry.target)),
      { root: pane, rootMargin: "400px" },
    );
    // A selection stays on the side where it starts.
    pane.addEventListener("mousedown", ({ target, button, shiftKey }) => {
      if (!button && !shiftKey) pane.dataset.side = target.closest(".old") ? "old" : "now";
    });
    document.addEventListener("copy", (event) => {
      const text = this.selectedText();
      if (text === null) return;
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    });
  }

  // A side is {lines, culprits, unspelled}. `old` is null for a listing on its own.
  show({ old, now, rows, heads, note, whole, pattern }) {
    Object.assign(this, { old, now, rows, pattern, current: -1 });
    const onEitherSide = (test) => (row) => (old && row.i >= 0 && test(old, row.i)) || (row.j >= 0 && test(now, row.j));
    const matches = onEitherSide((side, at) => pattern && (side.lines[at].search(pattern) >= 0 || side.unspelled.has(at)));
    const isCulprit = onEitherSide((side, at) => side.culprits.has(at));
    const open = new Uint8Array(rows.length).fill(whole ? 1 : 0);
    const found = [];
    const culprits = [];
    const changes = [];
    rows.forEach((row, at) => {
      if (matches(row)) found.push(at);
      if (isCulprit(row)) culprits.push(at);
      if (row.kind !== "same" && (!at || rows[at - 1].kind === "same")) changes.push(at);
      if (row.kind !== "same" || found.at(-1) === at || culprits.at(-1) === at) {
        open.fill(1, Math.max(0, at - CONTEXT), at + CONTEXT + 1);
      }
    });
    this.stops = [found, culprits].find((stops) => stops.length) ?? changes;

    this.observer.disconnect();
    this.chunks = [];
    this.pane.dataset.side = "now";
    this.pane.classList.toggle("single", !old);
    this.pane.replaceChildren(
      element("div", "heads", ...heads.map((head) => element("span", "name", head))),
    );
    if (note) this.pane.append(element("p", "note", note));
    for (let from = 0, to = 0; from < rows.length; from = to) {
      while (to < rows.length && open[to] === open[from]) to++;
      if (open[from] || to - from <= CONTEXT) this.pane.append(...this.chunksOf(from, to));
      else this.pane.append(this.fold(from, to));
    }
    this.pane.scrollTop = 0;
    if (this.chunks.length) this.fill(this.chunks[0]);
    if (this.stops !== changes) this.move(1);
  }

  chunksOf(from, stop) {
    const chunks = [];
    for (; from < stop; from += CHUNK) {
      const chunk = Object.assign(element("div"), { from, to: Math.min(from + CHUNK, stop) });
      chunk.style.height = `${(chunk.to - from) * ROW_HEIGHT}px`;
      this.observer.observe(chunk);
      this.chunks.push(chunk);
      chunks.push(chunk);
    }
    return chunks;
  }

  fold(from, to) {
    const button = element("button", "fold", `⋯ ${plural(to - from, "unchanged line")}`);
    button.addEventListener("click", () => button.replaceWith(...this.chunksOf(from, to)));
    return Object.assign(button, { from, to });
  }

  fill(chunk) {
    if (chunk.firstChild || !chunk.isConnected) return;
    this.observer.unobserve(chunk);
    chunk.append(...this.rows.slice(chunk.from, chunk.to).map((row) => this.draw(row)));
    chunk.style.height = "";
  }

  draw({ kind, i, j, operands }) {
    const tokens = [this.old?.lines[i], this.now.lines[j]].map((line) => tokenize(line ?? ""));
    if (kind === "rewired") tokens.forEach((side) => markOperands(side, operands));
    else if (kind === "changed" && i >= 0 && j >= 0) markChangedWords(...tokens);
    const side = (name, index, words, change, sign) => {
      if (index < 0) return [element("span", `number absent ${name}`), element("span", `absent ${name}`)];
      const { lines, culprits, unspelled } = this[name];
      if (kind === "same") [change, sign] = ["", " "];
      if (culprits.has(index)) [change, sign] = [`${change} culprit`, "✗"];
      const cell = codeCell(lines[index], words, `${name} ${change}`, this.pattern);
      for (const op of unspelled.get(index) ?? []) {
        cell.append(Object.assign(element("mark", "unspelled", op), { title: "MLIR does not print this name here" }));
      }
      return [element("span", `number ${name} ${change}`, `${index + 1} ${sign}`), cell];
    };
    const left = this.old ? side("old", i, tokens[0], "removed", "−") : [];
    return element("div", "row", ...left, ...side("now", j, tokens[1], "added", "+"));
  }

  // The selected lines of one side, with those that are folded or not drawn yet. Null if the
  // selection is elsewhere.
  selectedText() {
    const selection = getSelection();
    if (selection.isCollapsed || document.activeElement === byId("search")) return null;
    const range = selection.getRangeAt(0).cloneRange(); // Firefox has one for each selectable piece.
    const last = selection.getRangeAt(selection.rangeCount - 1);
    range.setEnd(last.endContainer, last.endOffset);
    const { side } = this.pane.dataset;
    const lines = [];
    for (const block of [...this.pane.children].filter((node) => node.to && range.intersectsNode(node))) {
      this.rows.slice(block.from, block.to).forEach(({ i, j }, k) => {
        const line = this[side].lines[side === "old" ? i : j];
        const cell = block.children[k]?.querySelector(`.code.${side}`);
        if (line === undefined || (cell && !range.intersectsNode(cell))) return;
        const offset = (node, at, otherwise) => (cell?.contains(node) ? textBefore(cell, node, at).length : otherwise);
        lines.push(line.slice(offset(range.startContainer, range.startOffset, 0), offset(range.endContainer, range.endOffset)));
      });
    }
    return lines.length ? lines.join("\n") : null;
  }

  // Scrolls to the next or previous match, or else failed operation, or else change.
  move(direction) {
    const count = this.stops.length;
    if (!count) return;
    this.current = this.current < 0 && direction < 0 ? count - 1 : (this.current + direction + count) % count;
    const at = this.stops[this.current];
    const chunk = this.chunks.find(({ from, to }) => from <= at && at < to);
    this.fill(chunk);
    this.pane.querySelector(".current")?.classList.remove("current");
    chunk.children[at - chunk.from].classList.add("current");
    chunk.children[at - chunk.from].scrollIntoView({ block: "center" });
  }
}
