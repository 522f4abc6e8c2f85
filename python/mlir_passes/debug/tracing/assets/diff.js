// The side-by-side view. Rows are drawn in chunks, as they come near the window.

const CONTEXT = 3;
const CHUNK = 50;
const ROW_HEIGHT = 18;

// Rows {kind, i, j, operands} from a step's runs. A side that has no line there has -1.
function rowsOf(runs, oldExtent, newExtent) {
  const within = (line, stop, [from, to]) => (line < stop && line >= from && line < to ? line : -1);
  const rows = [];
  for (const [kind, old, oldStop, now, nowStop, operands] of runs) {
    for (let k = 0; k < Math.max(oldStop - old, nowStop - now); k++) {
      const i = within(old + k, oldStop, oldExtent);
      const j = within(now + k, nowStop, newExtent);
      if (i >= 0 || j >= 0) rows.push({ kind, i, j, operands });
    }
  }
  return rows;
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
  }

  // `old` is null for a listing on its own.
  show({ old, now, rows, heads, note, whole, pattern }) {
    Object.assign(this, { old, now, rows, pattern, current: -1 });
    const matches = (row) =>
      pattern && [old?.[row.i], now[row.j]].some((line) => line && line.search(pattern) >= 0);
    const open = new Uint8Array(rows.length).fill(whole ? 1 : 0);
    const found = [];
    const changes = [];
    rows.forEach((row, at) => {
      if (matches(row)) found.push(at);
      if (row.kind !== "same" && (!at || rows[at - 1].kind === "same")) changes.push(at);
      if (row.kind !== "same" || found.at(-1) === at) {
        open.fill(1, Math.max(0, at - CONTEXT), at + CONTEXT + 1);
      }
    });
    this.stops = found.length ? found : changes;

    this.observer.disconnect();
    this.chunks = [];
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
    if (found.length) this.move(1);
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
    return button;
  }

  fill(chunk) {
    if (chunk.firstChild || !chunk.isConnected) return;
    this.observer.unobserve(chunk);
    chunk.append(...this.rows.slice(chunk.from, chunk.to).map((row) => this.draw(row)));
    chunk.style.height = "";
  }

  draw({ kind, i, j, operands }) {
    const [before, after] = [this.old?.[i], this.now[j]];
    const tokens = [before, after].map((line) => tokenize(line ?? ""));
    if (kind === "rewired") tokens.forEach((side) => markOperands(side, operands));
    else if (kind === "changed" && i >= 0 && j >= 0) markChangedWords(...tokens);
    const side = (line, index, words, className, sign) => {
      if (index < 0) return [element("span", "number absent"), element("span", "absent")];
      if (kind === "same") [className, sign] = ["", " "];
      return [
        element("span", `number ${className}`, `${index + 1} ${sign}`),
        codeCell(line, words, className, this.pattern),
      ];
    };
    const left = this.old ? side(before, i, tokens[0], "removed", "−") : [];
    return element("div", "row", ...left, ...side(after, j, tokens[1], "added", "+"));
  }

  // Scrolls to the next or previous match, or change if nothing matches.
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
