// Polls the daemon and fills in the page. Names and findings are users' text, so they never become markup.

import {TracePlots, compact, componentColour, counted, dateAndTime, decimal, lengthOfLongest, whole} from "./charts.js";
import {HeatMap} from "./heat_map.js";

const POLL_MS = 1000;
const PATIENCE_MS = 8000;
const RATE_SAMPLES = 10;
const FEW_STREAMS = 12;
const FEW_COMPONENTS = 12;
const STATE_TONES = {running: "good", drifted: "warning", "held back": "warning", idle: "quiet", failed: "error"};

const byId = id => document.getElementById(id);
const percent = share => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
const joined = parts => parts.filter(Boolean).join(" · ");
const hashOf = stream => `#${encodeURIComponent(stream.name)}`;

function bytes(count) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  return `${+(count / 1024 ** power).toPrecision(3)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

// Text that has not changed is left alone, so that it can be selected and copied.
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Gives a list one child per item. Children are reused, which keeps the focus and the scrolling.
function fill(list, template, items, showItem) {
  while (list.childElementCount > items.length) list.lastElementChild.remove();
  for (let count = list.childElementCount; count < items.length; ++count) {
    list.append(byId(template).content.firstElementChild.cloneNode(true));
  }
  [...list.children].forEach((child, index) => showItem(child, items[index], index));
}

function showEntry(element, name, note, tone = "") {
  setText(element.querySelector(".name"), name);
  setText(element.querySelector(".note"), note);
  element.title = name;
  element.dataset.tone = tone;
}

function setShare(bar, share) {
  bar.style.setProperty("--share", share);
}

// Asks for one address again and again, one request at a time, while the page is visible.
class Poller {
  #url = null;
  #pauseMs;
  #timer;
  #request = null;
  #onAnswer;
  #onFailure;

  constructor(onAnswer, onFailure = () => {}) {
    this.#onAnswer = onAnswer;
    this.#onFailure = onFailure;
    document.addEventListener("visibilitychange", () => this.restart());
  }

  follow(url, pauseMs = POLL_MS) {
    this.#pauseMs = pauseMs;
    if (url === this.#url) return;
    this.#url = url;
    this.restart();
  }

  async restart() {
    clearTimeout(this.#timer);
    this.#request?.abort();
    this.#request = null;
    if (!this.#url || document.hidden) return;
    const request = this.#request = new AbortController();
    this.#timer = setTimeout(() => request.abort(), Math.max(PATIENCE_MS, this.#pauseMs));
    const answer = await fetch(this.#url, {signal: request.signal, cache: "no-store"})
        .then(reply => (reply.ok ? reply.json() : null)).catch(() => null);
    if (request !== this.#request) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.restart(), this.#pauseMs);
    if (answer) this.#onAnswer(answer);
    else this.#onFailure();
  }
}

const plots = new TracePlots(byId("trace"));
const heatMap = new HeatMap(byId("heat-map"));
const statusPoller = new Poller(receiveStatus, showUnreachable);
const tracePoller = new Poller(trace => plots.show(trace));
const structurePoller = new Poller(showStructure);

let status = null;
let answeredAt = null;
let shownIdentity = null;
let progress = [];  // The shown stream's count of rows at the last few answers.
let components = [];
let showsAllComponents = false;

function toneOf(stream) {
  const worst = ["error", "warning"].find(level => stream.findings.some(finding => finding.level === level));
  return stream.state === "failed" ? "error" : worst ?? STATE_TONES[stream.state] ?? "info";
}

function showStreamList() {
  const {streams} = status;
  const troubled = streams.filter(stream => ["warning", "error"].includes(toneOf(stream))).length;
  setText(byId("stream-count"), joined([counted(streams.length, "stream"), troubled && `${whole(troubled)} to check`]));
  const wanted = byId("filter").value.toLowerCase();
  byId("filter").hidden = streams.length <= FEW_STREAMS && !wanted;
  const matching = streams.filter(({name, state}) => name.toLowerCase().includes(wanted) || state.includes(wanted));
  fill(byId("streams"), "stream-item", matching, (link, stream) => {
    showEntry(link, stream.name, stream.state === "running" ? counted(stream.tags, "tag") : stream.state,
              toneOf(stream));
    if (link.hash !== hashOf(stream)) link.href = hashOf(stream);
    link.ariaCurrent = hashOf(stream) === location.hash;
  });
}

function showFindings(list, findings) {
  fill(list, "text-item", findings, (item, finding) => {
    setText(item, finding.text);
    item.dataset.tone = finding.level;
  });
}

function showHeading(stream) {
  const {model} = stream;
  setText(byId("name"), stream.name);
  setText(byId("state"), stream.state);
  byId("state").dataset.tone = STATE_TONES[stream.state] ?? "info";
  setText(byId("facts"), joined([
    counted(stream.tags, "tag") + (model.width ? ` → ${counted(model.width, "component")}` : ""),
    `method ${model.method}`,
    `window of ${whole(stream.window)} rows`,
    model.version && `${model.provisional ? "provisional " : ""}model ${whole(model.version)} of epoch ${model.epoch}`,
    counted(stream.consumers, "consumer"),
    stream.rows_behind && `${counted(stream.rows_behind, "row")} behind`,
    stream.gaps && counted(stream.gaps, "gap"),
    stream.owner && `on ${stream.owner}`,
  ]));
}

function showTile(id, {figure = "–", note, share = 0, warns = false}) {
  const tile = byId(id);
  setText(tile.querySelector(".figure"), figure);
  setText(tile.querySelector(".note"), note);
  setShare(tile, share);
  tile.dataset.tone = warns ? "warning" : "info";
}

function rowsPerSecond(rows) {
  if (rows < progress.at(-1)?.rows) progress = [];
  if (progress.at(-1)?.at !== answeredAt) progress = [...progress.slice(-RATE_SAMPLES), {rows, at: answeredAt}];
  return progress.length > 1 ? 1000 * (rows - progress[0].rows) / (answeredAt - progress[0].at) : null;
}

function showRows(stream) {
  const rate = rowsPerSecond(stream.rows_published);
  const waiting = stream.rows_in - stream.rows_published;
  showTile("rows", {
    figure: (stream.rows_published < 1e9 ? whole : compact)(stream.rows_published),
    note: joined([rate !== null && `${compact(rate)} a second`, waiting > 0 && `${compact(waiting)} waiting`]),
  });
}

function showDrift({model}) {
  const limit = `limit ${compact(100 * model.max_drift)}%`;
  showTile("drift", !model.settled && !model.frozen ? {figure: percent(model.drift), note: "Moving until settled"} : {
    figure: percent(model.drift),
    share: model.drift / model.max_drift,
    note: joined([model.held ? "Held back" : "From anchor", limit]),
    warns: model.drifted,
  });
}

function showBuffer({buffer}) {
  showTile("buffer", {
    figure: bytes(buffer.bytes),
    note: joined([
      `${buffer.levels} of ${counted(buffer.max_levels, "level")}`,
      buffer.senders_held ? `${counted(buffer.senders_held, "sender")} held` : `peak ${buffer.peak_levels}`,
    ]),
    warns: buffer.senders_held > 0,
  });
  fill(byId("levels"), "level-item", Array.from({length: buffer.max_levels}), (bar, _, level) => {
    setShare(bar, buffer.bytes / buffer.level_bytes - level);
    bar.classList.toggle("chained", level < buffer.levels);
    bar.classList.toggle("reached", level < buffer.peak_levels);
  });
}

function showShares(list, entries, valueOf, format, fullBar = 1) {
  fill(list, "share-item", entries, (item, entry) => {
    showEntry(item, entry.tag, format(valueOf(entry)));
    setShare(item.querySelector(".bar"), Math.abs(valueOf(entry)) / fullBar);
    item.querySelector(".bar").classList.toggle("negative", valueOf(entry) < 0);
  });
}

function showRecent({recent}) {
  const absent = {note: "No vectors yet"};
  showTile("variance", !recent ? absent : {
    figure: percent(recent.variance_held),
    share: recent.variance_held,
    note: `Of the last ${counted(recent.rows, "row")}`,
  });
  showTile("residual", !recent ? absent : {figure: decimal(recent.residual), note: "1 on the learned rows"});
  showShares(byId("contributors"), recent?.contributors ?? [], entry => entry.share, percent);
  const stale = recent?.stale_tags ?? [];
  const unnamed = recent?.stale_count - stale.length;
  fill(byId("stale-tags"), "text-item", unnamed > 0 ? [...stale, `and ${whole(unnamed)} more`] : stale, setText);
}

function showSources({sources}) {
  fill(byId("sources"), "source-item", sources, (item, {name, gone, readings}) => {
    showEntry(item, name, gone ? "gone" : `${compact(readings)} readings`, gone ? "warning" : "good");
  });
}

function showComponents() {
  const shown = showsAllComponents ? components : components.slice(0, FEW_COMPONENTS);
  fill(byId("components"), "component-item", shown, (item, loadings, index) => {
    item.style.setProperty("--tone", componentColour(index));
    setText(item.querySelector("h3"), `z${index + 1}`);
    const strongest = Math.max(...loadings.map(entry => Math.abs(entry.loading)));
    showShares(item.querySelector("ul"), loadings, entry => entry.loading, decimal, strongest || 1);
  });
  byId("all-components").hidden = components.length <= FEW_COMPONENTS;
  setText(byId("all-components"), showsAllComponents ? "Show fewer" : `Show all ${components.length}`);
}

function showStructure(structure) {
  heatMap.show(structure);
  components = structure?.components ?? [];
  byId("components").style.setProperty("--name-length", lengthOfLongest(structure?.tags ?? []));
  showComponents();
}

function follow(stream) {
  const identity = stream && `${stream.name} ${stream.model.epoch}`;
  if (identity !== shownIdentity) {
    shownIdentity = identity;
    progress = [];
    plots.show(null);
    showStructure(null);
    for (const poller of [tracePoller, structurePoller]) poller.follow(null);
  }
  if (!stream) return;
  const address = `api/v1/streams/${encodeURIComponent(stream.name)}`;
  tracePoller.follow(`${address}/trace?rows=${byId("span").querySelector(":checked").value}`);
  // The structure takes a worker's time, and more of it with more tags.
  structurePoller.follow(stream.model.version ? `${address}/structure` : null, 1000 * Math.max(5, stream.tags / 100));
}

function showStatus() {
  if (!status) return;
  const {streams} = status;
  if (!location.hash && streams.length) history.replaceState(null, "", hashOf(streams[0]));
  const stream = streams.find(candidate => hashOf(candidate) === location.hash);
  document.title = joined([stream?.name, "mife"]);
  setText(byId("version"), status.version);
  showFindings(byId("daemon-findings"), status.findings);
  showStreamList();
  byId("stream").hidden = !stream;
  byId("no-stream").hidden = Boolean(stream);
  follow(stream);
  if (!stream) {
    setText(byId("no-stream"), streams.length ? `There is no stream named “${location.hash.slice(1)}”.`
                                              : "No streams yet. One appears here as soon as a gateway sends to it.");
    return;
  }
  for (const place of document.querySelectorAll(".awaiting")) {
    setText(place, stream.model.version ? "Waiting for data" : "No model yet");
  }
  showFindings(byId("findings"), stream.findings);
  for (const show of [showHeading, showRows, showRecent, showDrift, showBuffer, showSources]) show(stream);
}

function receiveStatus(answer) {
  const isFirst = !status;
  status = answer;
  answeredAt = Date.now();
  byId("unreachable").hidden = true;
  showStatus();
  if (isFirst) byId("streams").querySelector("[aria-current=true]")?.scrollIntoView({block: "nearest"});
}

function showUnreachable() {
  const age = answeredAt ? ` What is shown is from ${dateAndTime(answeredAt)}.` : "";
  setText(byId("unreachable"), `The daemon cannot be reached.${age} Trying again…`);
  byId("unreachable").hidden = false;
  document.title = "Unreachable · mife";
  for (const poller of [tracePoller, structurePoller]) poller.follow(null);
}

addEventListener("hashchange", showStatus);
byId("span").addEventListener("change", showStatus);
byId("filter").addEventListener("input", showStreamList);
byId("all-components").addEventListener("click", () => {
  showsAllComponents = !showsAllComponents;
  showComponents();
});
statusPoller.follow("api/v1/streams");
