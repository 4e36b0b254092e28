// A note is [planned time, lateness, script line, planned length, lateness of the release], in milliseconds.
// A lateness is "skipped" or "cancelled" for an event that was not sent.
const [AT, LATE, LINE, HELD, RELEASE_LATE] = [0, 1, 2, 3, 4];
const LATE_MS = 2;
const [GUTTER, AXIS, ROW, STRIP] = [96, 22, 24, 56]; // pixels; report.css works out the canvas's height from the same
const [POINTER, FINGER] = [4, 14]; // pixels by which each may miss a note
const NARROWEST_MS = 0.5;

const sent = (late) => typeof late === "number";
const whyNotSent = (late) => (late === "cancelled" ? "never sent" : late);
const worstLateness = (note) => Math.max(...[note[LATE], note[RELEASE_LATE]].filter(sent), 0);

/** Returns the index of the first note planned at or after a time. */
function firstFrom(notes, time) {
  let [low, high] = [0, notes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (notes[middle][AT] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Formats a time with as many digits as it takes to tell apart times that are `step` apart. */
function showTime(ms, step) {
  const [value, unit, scale] = step >= 100 || Math.abs(ms) >= 10000 ? [ms / 1000, "s", 1000] : [ms, "ms", 1];
  return `${value.toFixed(Math.max(0, Math.ceil(-Math.log10(step / scale) - 1e-9)))} ${unit}`;
}

class PianoRoll {
  constructor(element, rows) {
    this.element = element;
    this.canvas = element.querySelector("canvas");
    this.rows = rows;
    this.measure();
    this.listen();
    this.show(...this.whole);
  }

  measure() {
    let [first, last] = [0, 1];
    this.latest = 0;
    this.worst = { badness: -1, at: 0 };
    for (const row of this.rows) {
      row.reach = 0;
      row.lateness = row.notes.map(worstLateness);
      row.notes.forEach((note, index) => {
        const late = row.lateness[index];
        row.reach = Math.max(row.reach, note[HELD] + late);
        first = Math.min(first, note[AT]);
        last = Math.max(last, note[AT] + note[HELD] + late);
        if (!row.input) return;
        this.latest = Math.max(this.latest, late);
        const badness = note[LATE] === "skipped" ? Infinity : late;
        if (badness > this.worst.badness) this.worst = { badness, at: note[AT], span: note[HELD] + late };
      });
    }
    const margin = (last - first) / 50;
    this.whole = [first - margin, last + margin];
  }

  listen() {
    const { canvas } = this;
    const actions = {
      in: () => this.zoom(0.4),
      out: () => this.zoom(2.5),
      all: () => this.show(...this.whole),
      worst: ({ at, span = 0 } = this.worst) => this.show(at - span - 10, at + 2 * span + 10),
      left: () => this.pan(-this.span / 5),
      right: () => this.pan(this.span / 5),
    };
    for (const button of this.element.querySelectorAll("[data-zoom]")) {
      button.onclick = () => actions[button.dataset.zoom]();
    }
    const keys = { "+": "in", "=": "in", "-": "out", 0: "all", ArrowLeft: "left", ArrowRight: "right" };
    canvas.onkeydown = (event) => event.ctrlKey || actions[keys[event.key]]?.();
    canvas.ondblclick = (event) => this.zoom(0.25, this.timeAt(event.offsetX));
    canvas.onwheel = (event) => {
      // A bare wheel scrolls the page, until the roll has been clicked.
      if (!event.ctrlKey && document.activeElement !== canvas) return;
      event.preventDefault();
      this.pan(event.deltaX / this.scale);
      this.zoom(Math.exp(event.deltaY / 300), this.timeAt(event.offsetX));
    };
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.grabbed = this.timeAt(event.offsetX);
      this.describe(event.offsetX, event.offsetY, FINGER);
    };
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) this.pan(this.grabbed - this.timeAt(event.offsetX));
      else this.describe(event.offsetX, event.offsetY);
    };
    new ResizeObserver(() => this.redraw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }

  get span() { return this.to - this.from; }
  get scale() { return (this.canvas.clientWidth - GUTTER) / this.span; }
  timeAt(x) { return this.from + (x - GUTTER) / this.scale; }
  pan(ms) { this.show(this.from + ms, this.to + ms); }

  zoom(factor, around = (this.from + this.to) / 2) {
    const by = Math.max(factor, NARROWEST_MS / this.span);
    this.show(around - (around - this.from) * by, around + (this.to - around) * by);
  }

  show(from, to) {
    const span = Math.min(to - from, this.whole[1] - this.whole[0]);
    this.from = Math.max(this.whole[0], Math.min(from, this.whole[1] - span));
    this.to = this.from + span;
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.request);
    this.request = requestAnimationFrame(() => this.draw());
  }

  describe(x, y, reach = POINTER) {
    const row = this.rows[Math.floor((y - AXIS) / ROW)];
    const note = row?.notes[firstFrom(row.notes, this.timeAt(x + reach)) - 1];
    if (!note || note[AT] + note[HELD] + worstLateness(note) < this.timeAt(x - reach)) return;
    const outcome = (late) => (sent(late) ? `sent ${late.toFixed(3)} ms late` : whyNotSent(late));
    const release = note[RELEASE_LATE] === null ? "" : `; held ${note[HELD]} ms, release ${outcome(note[RELEASE_LATE])}`;
    const line = note[LINE] === null ? "" : ` (line ${note[LINE]})`;
    this.element.querySelector(".reading").value = `${row.name} at ${note[AT]} ms${line}: ${outcome(note[LATE])}${release}`;
  }

  draw() {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const style = getComputedStyle(canvas);
    const colour = (name) => (pen.fillStyle = style.getPropertyValue(`--${name}`));
    this.drawGrid(pen, colour, width, height);
    const tallest = new Float32Array(width);
    this.rows.forEach((row, index) => this.drawRow(pen, colour, row, AXIS + index * ROW, tallest));
    const ceiling = Math.max(this.latest, 1);
    colour("quiet");
    pen.fillText("lateness", 4, height - STRIP / 2 - 6);
    pen.fillText(`0 to ${ceiling.toFixed(1)} ms`, 4, height - STRIP / 2 + 10, GUTTER - 8);
    tallest.forEach((late, x) => {
      if (!late) return;
      colour(late > LATE_MS ? "amber" : "green");
      pen.fillRect(x, height, 2, -Math.max(1, ((STRIP - 8) * late) / ceiling));
    });
    const step = this.span / 500;
    this.element.querySelector(".range").value = `${showTime(this.from, step)} to ${showTime(this.to, step)}`;
  }

  drawGrid(pen, colour, width, height) {
    this.rows.forEach((row, index) => {
      colour(index % 2 ? "card" : "sunk");
      pen.fillRect(0, AXIS + index * ROW, width, ROW);
      colour("ink");
      pen.fillText(row.name, 4, AXIS + (index + 0.5) * ROW, GUTTER - 8);
    });
    const least = 110 / this.scale;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find((multiple) => decade * multiple >= least);
    for (let tick = Math.ceil(this.from / step); tick * step < this.to; tick++) {
      const x = Math.round(GUTTER + (tick * step - this.from) * this.scale);
      colour("line");
      pen.fillRect(x, 0, 1, height);
      colour("quiet");
      const label = showTime(tick * step, step);
      if (x + 4 + pen.measureText(label).width <= width) pen.fillText(label, x + 4, AXIS / 2);
    }
    colour("line");
    pen.fillRect(0, height - STRIP, width, 1);
  }

  /** Draws a row's notes merged by pixel column, the worst on top, so that one late key shows among 100,000. */
  drawRow(pen, colour, row, top, tallest) {
    const { from, scale } = this;
    const width = tallest.length;
    const column = (ms) => Math.round(GUTTER + (ms - from) * scale);
    const [planned, played] = [new Uint8Array(width), new Uint8Array(width)];
    const cover = (columns, start, end, grade) => {
      const stop = Math.min(width, Math.max(column(end), column(start) + 2));
      for (let x = Math.max(GUTTER, column(start)); x < stop; x++) columns[x] = Math.max(columns[x], grade);
    };
    const end = firstFrom(row.notes, this.to);
    for (let index = firstFrom(row.notes, from - row.reach); index < end; index++) {
      const [at, late, , held, releaseLate] = row.notes[index];
      cover(planned, at, at + held, 1);
      if (late === "skipped") cover(played, at, at + held, 4);
      if (!sent(late)) continue;
      cover(played, at + late, at + held + (sent(releaseLate) ? releaseLate : 0), row.lateness[index] > LATE_MS ? 3 : 2);
      const x = column(at);
      if (row.input && x >= GUTTER) tallest[x] = Math.max(tallest[x], row.lateness[index], 1e-6);
    }
    for (const [columns, y, height] of [[planned, top + 4, 6], [played, top + 11, 9]]) {
      for (let start = GUTTER, x = GUTTER + 1; x <= width; x++) {
        if (columns[x] === columns[start]) continue;
        if (columns[start]) {
          colour([null, "planned", "green", "amber", "red"][columns[start]]);
          pen.fillRect(start, y, x - start, height);
        }
        start = x;
      }
    }
  }
}
