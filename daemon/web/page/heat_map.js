// The matrix of dependence between tags, with names along its edges, a colour key and a read-out.

import {counted, lengthOfLongest, redrawWhenNeeded, styleOf} from "./charts.js";

const STRONGEST = 255;
const NAME_SPACING_PX = 12;
const LANDMARK_SPACING_PX = 24;
const SMALLEST_FRAMED_CELL_PX = 9;
const KEY_TOPS = [0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1];
const KEY_TICKS = [0, 0.05, 0.25, 0.5, 1];

const percent = new Intl.NumberFormat("en", {style: "percent", maximumSignificantDigits: 2}).format;

// Most dependences are weak, and a square root spreads them over more of the colours.
const placeOnKey = shareOfTop => Math.sqrt(Math.min(shareOfTop, 1));

// The diagonal is left out, since a tag's dependence on itself would dwarf the rest.
function topOfKey({cells, size}) {
  const strongest = cells.reduce((most, cell, index) => (index % (size + 1) ? Math.max(most, cell) : most), 0);
  return KEY_TOPS.find(top => top * STRONGEST >= strongest);
}

function palette(ramp, top) {
  const stops = ramp.match(/#\w{6}/g).map(colour => colour.match(/\w\w/g).map(digits => parseInt(digits, 16)));
  return Array.from({length: STRONGEST + 1}, (_, cell) => {
    const place = placeOnKey(cell / STRONGEST / top) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    return `rgb(${stops[below].map((from, channel) => from + (stops[below + 1][channel] - from) * (place - below))})`;
  });
}

function label(text, place) {
  const span = document.createElement("span");
  span.className = "name tag";
  span.textContent = span.title = text;
  span.style.setProperty("--at", `${100 * place}%`);
  return span;
}

export class HeatMap {
  #structure = null;
  #pointer = null;
  #part;

  constructor(card) {
    this.#part = selector => card.querySelector(selector);
    this.#part(".cells").addEventListener("pointermove", event => this.#point(event));
    this.#part(".cells").addEventListener("pointerleave", () => this.#point(null));
    redrawWhenNeeded(card, () => this.#draw());
  }

  show(structure) {
    this.#structure = structure?.size ? structure : null;
    this.#part(".matrix").hidden = !this.#structure;
    this.#draw();
    this.#point(this.#pointer);
  }

  #draw() {
    if (!this.#structure) return;
    this.#part(".matrix").style.setProperty("--name-length", lengthOfLongest(this.#structure.tags) + 1);
    const width = this.#part(".cells").clientWidth;
    if (!width) return;
    const top = topOfKey(this.#structure);
    this.#drawCells(width, palette(styleOf(this.#part(".key"), "--heat"), top));
    this.#drawNames(width);
    this.#part(".key").replaceChildren(...KEY_TICKS.map(share => label(percent(share * top), placeOnKey(share))));
  }

  #drawCells(width, colours) {
    const {cells, size} = this.#structure;
    const canvas = this.#part("canvas");
    canvas.width = canvas.height = Math.round(width * devicePixelRatio);
    const context = canvas.getContext("2d");
    const gap = width / size >= SMALLEST_FRAMED_CELL_PX ? Math.round(devicePixelRatio) : 0;
    // On whole pixels, or seams would show between the cells.
    const edges = Array.from({length: size + 1}, (_, index) => Math.round(index * (canvas.width + gap) / size));
    cells.forEach((cell, index) => {
      const [row, column] = [Math.floor(index / size), index % size];
      context.fillStyle = colours[cell];
      context.fillRect(edges[column], edges[row], edges[column + 1] - edges[column] - gap,
                       edges[row + 1] - edges[row] - gap);
    });
  }

  // Every name if all fit, or else a few as landmarks.
  #drawNames(width) {
    const {tags} = this.#structure;
    const count = tags.length * NAME_SPACING_PX <= width ? tags.length : Math.floor(width / LANDMARK_SPACING_PX);
    const named = Array.from({length: count}, (_, index) => Math.floor((index + 0.5) * tags.length / count));
    for (const edge of [".row-names", ".column-names"]) {
      this.#part(edge).replaceChildren(...named.map(tag => label(tags[tag], (tag + 0.5) / tags.length)));
    }
  }

  #tagsOf(cell) {
    const {tags, size} = this.#structure;
    const [first, end] = [cell, cell + 1].map(edge => Math.floor(edge * tags.length / size));
    return end - first > 1 ? `${tags[first]} and ${end - first - 1} more` : tags[first];
  }

  #summary() {
    const {tags, size} = this.#structure;
    const averaged = tags.length > size ? `, averaged in ${size} × ${size} cells` : "";
    return `${counted(tags.length, "tag")} with related ones side by side${averaged}`;
  }

  #point(pointer) {
    const [cursor, readOut] = [this.#part(".cursor"), this.#part(".read-out")];
    this.#pointer = this.#structure && pointer;
    cursor.hidden = !this.#pointer;
    if (!this.#pointer) {
      readOut.textContent = this.#structure ? this.#summary() : "";
      return;
    }
    const {cells, size} = this.#structure;
    const box = this.#part(".cells").getBoundingClientRect();
    const [row, column] = [pointer.clientY - box.top, pointer.clientX - box.left]
        .map(offset => Math.max(0, Math.min(size - 1, Math.floor(offset / box.width * size))));
    const length = count => `${100 * count / size}%`;
    Object.assign(cursor.style, {top: length(row), left: length(column), width: length(1), height: length(1)});
    const strength = percent(cells[row * size + column] / STRONGEST);
    readOut.textContent = `${strength} · ${this.#tagsOf(row)} × ${this.#tagsOf(column)}`;
  }
}
