// The plots of the components and the residual: a lane for each, with one cursor across them all.
// The rest of the page writes its numbers and picks its colours as they do.

const SERIES_COLOURS = 8;
const TICK_SPACING_PX = 75;

// Its legend sets a style attribute even when it is switched off, which the Content-Security-Policy forbids.
Dygraph.PLUGINS = Dygraph.PLUGINS.filter(plugin => plugin !== Dygraph.Plugins.Legend);

const formatter = options => new Intl.NumberFormat("en", options).format;
export const whole = formatter({maximumFractionDigits: 0});
export const compact = formatter({notation: "compact", maximumSignificantDigits: 3, signDisplay: "negative"});
const twoPlaces = formatter({minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay: "negative"});
const clock = new Intl.DateTimeFormat("sv", {dateStyle: "short", timeStyle: "medium"});  // Sweden writes ISO dates.

const withMinusSign = text => text.replace("-", "−");

export function decimal(value) {
  if (value === null) return "–";
  return withMinusSign(Math.abs(value) < 1000 ? twoPlaces(value) : compact(value));
}

export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const dateAndTime = milliseconds => clock.format(milliseconds);
export const componentColour = index => `var(--series-${index % SERIES_COLOURS})`;
export const lengthOfLongest = names => names.reduce((most, name) => Math.max(most, name.length), 0);
export const styleOf = (element, property) => getComputedStyle(element).getPropertyValue(property);

// A canvas follows neither its size nor the colour scheme by itself.
export function redrawWhenNeeded(element, draw) {
  new ResizeObserver(draw).observe(element);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}

const tick = value => ({v: value, label: withMinusSign(compact(value))});

// Two labels are all that a lane has room for: round values near its ends.
function endTicks(low, high) {
  const inset = (high - low) / 8;
  const step = 10 ** Math.floor(Math.log10(1.5 * inset));
  return [Math.ceil((low + inset) / step) * step, Math.floor((high - inset) / step) * step].map(tick);
}

// The line at 1 is where the residual lies when all is as learned.
function residualTicks(low, high) {
  return high > 2 ? [tick(1), endTicks(low, high)[1]] : [tick(1)];
}

const COMPONENT_OPTIONS = {axes: {x: {drawAxis: false}, y: {ticker: endTicks, drawGrid: false}}};
const RESIDUAL_OPTIONS = {fillGraph: true, valueRange: [0, null], axes: {x: {}, y: {ticker: residualTicks}}};

class Lane {
  #graph = null;
  #options;
  values = [];

  constructor(name, colour, options) {
    this.element = document.getElementById("lane").content.firstElementChild.cloneNode(true);
    this.element.querySelector("h3").textContent = name;
    this.element.style.setProperty("--tone", colour);
    this.#options = options;
  }

  draw(rows) {
    const file = rows.map((row, point) => [row, this.values[point]]);
    const changing = {
      color: styleOf(this.element, "--tone"),
      gridLineColor: styleOf(this.element, "--line"),
      dateWindow: [rows[0], Math.max(rows.at(-1), rows[0] + 1)],
    };
    if (this.#graph) {
      this.#graph.resize();
      this.#graph.updateOptions({file, ...changing});
      return;
    }
    this.#graph = new Dygraph(this.element.querySelector(".plot"), file, {
      ...this.#options,
      labels: ["row", "value"],
      interactionModel: {},
      strokeWidth: 1.25,
      rightGap: 0,
      axisLabelFontSize: 10,
      axisLineColor: "transparent",
      axes: {
        x: {
          ...this.#options.axes.x,
          pixelsPerLabel: TICK_SPACING_PX,
          axisLabelWidth: TICK_SPACING_PX,
          axisLabelFormatter: row => (Number.isInteger(row) ? whole(row) : ""),
        },
        y: {...this.#options.axes.y, axisLabelWidth: 30},
      },
      ...changing,
    });
  }

  pointAt(clientX, rows) {
    const row = this.#graph.toDataXCoord(clientX - this.#graph.graphDiv.getBoundingClientRect().left);
    const after = rows.findIndex(candidate => candidate >= row);
    if (after <= 0) return after === 0 ? 0 : rows.length - 1;
    return rows[after] - row < row - rows[after - 1] ? after : after - 1;
  }

  offsetOf(row) {
    return this.element.querySelector(".frame").offsetLeft + this.#graph.toDomXCoord(row);
  }

  showValue(point) {
    this.element.querySelector(".value").textContent = decimal(this.values[point]);
  }
}

export class TracePlots {
  #components = [];  // Hidden when not needed and never discarded, so that there is nothing to leak.
  #residual = new Lane("residual", "var(--residual)", RESIDUAL_OPTIONS);
  #trace = null;
  #pointerX = null;
  #lanes;
  #cursor;
  #readOut;

  constructor(card) {
    this.#lanes = card.querySelector(".lanes");
    this.#cursor = card.querySelector(".cursor");
    this.#readOut = card.querySelector(".read-out");
    this.#lanes.append(this.#residual.element);
    this.#lanes.addEventListener("pointermove", event => this.#point(event.clientX));
    this.#lanes.addEventListener("pointerleave", () => this.#point(null));
    redrawWhenNeeded(this.#lanes, () => this.#draw());
  }

  show(trace) {
    this.#trace = trace?.row.length ? trace : null;
    this.#lanes.hidden = !this.#trace;
    if (!this.#trace) {
      this.#readOut.textContent = "";
      return;
    }
    for (let index = this.#components.length; index < trace.z.length; ++index) {
      this.#components.push(new Lane(`z${index + 1}`, componentColour(index), COMPONENT_OPTIONS));
      this.#residual.element.before(this.#components[index].element);
    }
    this.#components.forEach((lane, index) => {
      lane.element.hidden = index >= trace.z.length;
      lane.values = trace.z[index];
    });
    this.#residual.values = trace.residual;
    this.#draw();
  }

  #shownLanes() {
    return [...this.#components.slice(0, this.#trace.z.length), this.#residual];
  }

  #draw() {
    if (!this.#trace || !this.#lanes.clientWidth) return;
    for (const lane of this.#shownLanes()) lane.draw(this.#trace.row);
    this.#point(this.#pointerX);
  }

  // Reads out the point under the pointer, or else the newest.
  #point(clientX) {
    this.#pointerX = clientX;
    this.#cursor.hidden = clientX === null;
    if (!this.#trace) return;
    const {row, time_ms: times, step} = this.#trace;
    const point = clientX === null ? row.length - 1 : this.#residual.pointAt(clientX, row);
    for (const lane of this.#shownLanes()) lane.showValue(point);
    this.#cursor.style.left = `${this.#residual.offsetOf(row[point])}px`;
    const thinning = step > 1 ? ` · ${step} rows to a point` : "";
    this.#readOut.textContent = `Row ${whole(row[point])} · ${dateAndTime(times[point])}${thinning}`;
  }
}
