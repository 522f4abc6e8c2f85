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
  // `onClick` gets the listing and the line that was clicked.
  constructor(pane, onClick) {
    this.pane = pane;
    this.chunks = [];
    this.stops = [];
    this.observer = new IntersectionObserver(
      (entries) => this.keepingPlace(() => entries.forEach((entry) => entry.isIntersecting && this.fill(entry.target))),
      { root: pane, rootMargin: "400px" },
    );
    // A selection stays on the side where it starts.
    pane.addEventListener("mousedown", ({ target, button, shiftKey }) => {
      if (!button && !shiftKey) pane.dataset.side = target.closest(".old") ? "old" : "now";
    });
    pane.addEventListener("click", ({ target, shiftKey }) => {
      const cell = target.closest("[data-line]");
      if (!cell || shiftKey || !getSelection().isCollapsed) return;
      onClick(this[cell.dataset.name].listing, Number(cell.dataset.line));
    });
    document.addEventListener("copy", (event) => {
      const text = this.selectedText();
      if (text === null) return;
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    });
  }

  // A side is {listing, lines, culprits, unspelled, followed}. `old` is null for a listing on its own.
  // With the same `subject` as before, the view stays where it is, unless there is a new match.
  show({ old, now, rows, heads, note, subject, whole, pattern }) {
    const place = subject === this.subject ? this.place() : null;
    const isNewSearch = pattern?.source !== this.pattern?.source;
    Object.assign(this, { old, now, rows, subject, pattern, current: -1 });
    const onEitherSide = (test) => (row) => this.onEitherSide(row, test);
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
    const stays = place && !(isNewSearch && found.length);
    for (const at of [...this.followedRows(), ...(stays ? [place.at] : [])]) {
      open.fill(1, Math.max(0, at - CONTEXT), at + CONTEXT + 1);
    }

    this.observer.disconnect();
    this.chunks = [];
    this.pane.dataset.side = "now";
    this.pane.classList.toggle("single", !old);
    this.pane.replaceChildren(
      element("div", "heads", ...heads.map((head) => element("span", "name", head))),
    );
    if (note) this.pane.append(element("p", "note", note));
    // Select All reaches only as far as there is text to select.
    const edge = () => element("div", "edge", "\u200b");
    this.pane.append(edge());
    for (let from = 0, to = 0; from < rows.length; from = to) {
      while (to < rows.length && open[to] === open[from]) to++;
      if (open[from] || to - from <= CONTEXT) this.pane.append(...this.chunksOf(from, to));
      else this.pane.append(this.fold(from, to));
    }
    this.pane.append(edge());
    this.pane.scrollTop = 0;
    if (stays) this.returnTo(place);
    else if (this.stops !== changes) this.move(1);
    else if (this.followedRows().length) this.moveAlongTrail(1);
    else if (this.chunks.length) this.fill(this.chunks[0]);
  }

  onEitherSide({ i, j }, test) {
    return (this.old && i >= 0 && test(this.old, i)) || (j >= 0 && test(this.now, j));
  }

  followedRows() {
    if (!this.now.followed.size && !this.old?.followed.size) return [];
    return [...this.rows.keys()].filter((at) => this.onEitherSide(this.rows[at], (side, line) => side.followed.has(line)));
  }

  markFollowed() {
    for (const cell of this.pane.querySelectorAll("[data-line]")) {
      cell.classList.toggle("followed", this[cell.dataset.name].followed.has(Number(cell.dataset.line)));
    }
  }

  // The row that the eye is on, and how far down the pane it is: the current one, or the first in sight.
  place() {
    const { top, bottom } = this.pane.getBoundingClientRect();
    const isInSight = (node) => {
      const box = node.getBoundingClientRect();
      return box.bottom > top + 2 * ROW_HEIGHT && box.top < bottom;
    };
    const drawn = this.chunks.filter((chunk) => chunk.firstChild && isInSight(chunk)).flatMap((chunk) => [...chunk.children]);
    const row = drawn.find((each) => each.matches(".current") && isInSight(each)) ?? drawn.filter(isInSight).sort((a, b) => a.at - b.at)[0];
    return row ? { at: row.at, offset: row.getBoundingClientRect().top - top } : null;
  }

  returnTo({ at, offset }) {
    const row = this.rowAt(at);
    this.pane.scrollTop += row.getBoundingClientRect().top - this.pane.getBoundingClientRect().top - offset;
  }

  // Long lines wrap, so rows take more room once they are drawn. What is in sight must not move.
  keepingPlace(work) {
    const place = this.pane.scrollTop ? this.place() : null;
    work();
    if (place) this.returnTo(place);
  }

  // Draws a row, with enough around it to fill the pane.
  rowAt(at) {
    const holds = ({ from, to }) => from <= at && at < to;
    const fold = [...this.pane.querySelectorAll(".fold")].find(holds);
    fold?.replaceWith(...this.chunksOf(fold.from, fold.to));
    const near = this.chunks.filter(({ from, to }) => from < at + 2 * CHUNK && at - 2 * CHUNK < to);
    for (const chunk of near) this.fill(chunk);
    const chunk = near.find(holds);
    return chunk.children[at - chunk.from];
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
    chunk.append(...this.rows.slice(chunk.from, chunk.to).map((row, k) => Object.assign(this.draw(row), { at: chunk.from + k })));
    chunk.style.height = "";
  }

  draw({ kind, i, j, operands }) {
    const tokens = [this.old?.lines[i], this.now.lines[j]].map((line) => tokenize(line ?? ""));
    if (kind === "rewired") tokens.forEach((side) => markOperands(side, operands));
    else if (kind === "changed" && i >= 0 && j >= 0) markChangedWords(...tokens);
    const side = (name, index, words, change, sign) => {
      if (index < 0) return [element("span", `number absent ${name}`), element("span", `absent ${name}`)];
      const { lines, culprits, unspelled, followed } = this[name];
      if (kind === "same") [change, sign] = ["", " "];
      if (culprits.has(index)) [change, sign] = [`${change} culprit`, "✗"];
      if (followed.has(index)) change += " followed";
      const cell = codeCell(lines[index], words, `${name} ${change}`, this.pattern);
      for (const op of unspelled.get(index) ?? []) {
        cell.append(Object.assign(element("mark", "unspelled", op), { title: "MLIR does not print this name here" }));
      }
      const cells = [element("span", `number ${name} ${change}`, `${index + 1} ${sign}`), cell];
      for (const each of cells) Object.assign(each.dataset, { name, line: index });
      return cells;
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
    this.goTo(this.stops[this.current]);
  }

  moveAlongTrail(direction) {
    const rows = direction > 0 ? this.followedRows() : this.followedRows().reverse();
    const here = this.pane.querySelector(".current")?.at ?? -direction * Infinity;
    if (rows.length) this.goTo(rows.find((at) => direction * (at - here) > 0) ?? rows[0]);
  }

  goTo(at) {
    const row = this.rowAt(at);
    this.pane.querySelector(".current")?.classList.remove("current");
    row.classList.add("current");
    row.scrollIntoView({ block: "center" });
  }
}
