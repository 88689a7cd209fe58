// Offers each chart's Vega-Lite spec, and an interactive copy. Vega loads only when asked for.
const store = document.getElementById("specs");
const bytes = Uint8Array.from(atob(store.textContent), (letter) => letter.charCodeAt(0));
const specs = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
let vega;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function loadVega() {
  return (vega ??= new Promise((onload, reject) => {
    const onerror = () => {
      vega = undefined;
      reject(new Error(`${store.dataset.bundle} could not be loaded.`));
    };
    document.head.append(make("script", { src: store.dataset.bundle, onload, onerror }));
  }));
}

const layersOf = (spec) => spec.layer?.flatMap(layersOf) ?? [spec];
const rowsOf = (spec) => Object.values(spec.datasets ?? {}).flat();
// Row charts place their labels by pixel, with no scale: those neither zoom nor are clipped.
const axesOf = ({ encoding }) => ["x", "y"].filter((axis) => encoding?.[axis]?.type === "quantitative" && encoding[axis].scale !== null);

const plain = (name) => name.replace(/[\u2068\u2069]/g, "").replace(/\s+/g, " ").trim();
const slug = (text) => text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.join("-");

function explorable(original, hidden) {
  const spec = structuredClone(original);
  for (const [name, rows] of Object.entries(spec.datasets)) spec.datasets[name] = rows.filter((row) => !hidden.has(row.series));
  // Labels that stand in for an axis's own give way to ticks that follow the zoom.
  spec.layer = spec.layer.filter(({ mark, encoding }) => !(mark.type === "text" && encoding.y?.value === "height"));
  for (const layer of layersOf(spec)) {
    const axes = axesOf(layer);
    if (layer.encoding?.description) layer.encoding.tooltip = layer.encoding.description;
    if (layer.mark.type !== "text") layer.mark.clip = axes.length > 0;
    // A dot's label may overhang the plot, so it is not clipped, but leaves with its dot.
    else if (axes.length) layer.mark.opacity = { expr: `${axes.map((axis) => `inrange(datum.${layer.encoding[axis].field}, domain('${axis}'))`).join(" && ")} ? 1 : 0` };
  }
  return spec;
}

// Gives compiled Vega the signals that `Zoom` sets. Vega-Lite's own zoom takes the chart's units
// for the screen's pixels, which they are not once the stylesheet has stretched it.
function steerable(compiled, axes, named) {
  const signals = (compiled.signals ??= []);
  for (const mark of compiled.marks) mark.interactive = "tooltip" in mark.encode.update;
  for (const name of axes) {
    signals.push({ name: `${name}Zoom`, value: null }, { name: `${name}Ticks`, value: null }, { name: `${name}Names`, value: Object.fromEntries(named[name] ?? []) });
    compiled.scales.find((scale) => scale.name === name).domainRaw = { signal: `${name}Zoom` };
    for (const axis of compiled.axes.filter(({ scale }) => scale === name)) {
      axis.values = { signal: `${name}Zoom ? ${name}Ticks : ${JSON.stringify(axis.values ?? null)} || ${name}Ticks` };
      if (!named[name]) continue;
      axis.tickCount = named[name].length;
      if (!axis.title && axis.grid) continue;
      if (axis.labels === false) Object.assign(axis, { labels: true, titlePadding: 9 });
      axis.encode = { labels: { update: { text: { signal: `${name}Names[datum.value]` } } } };
    }
  }
  return compiled;
}

// The part of each axis that is in view. It outlives the drawing, so hiding a series keeps it.
class Zoom {
  domains = {};
  pointers = new Map();

  constructor(stage) {
    this.stage = stage;
    stage.classList.add("zooms");
    stage.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.move(event, event, 1.001 ** (event.deltaY * 16 ** event.deltaMode));
    }, { passive: false });
    stage.ondblclick = () => this.show({});
    stage.onpointerdown = (event) => this.pointers.set(event.pointerId, event);
    stage.onpointerup = stage.onpointercancel = stage.onpointerleave = (event) => this.pointers.delete(event.pointerId);
    stage.onpointermove = (event) => this.drag(event);
  }

  attach(view, axes, named) {
    Object.assign(this, { view, axes, named });
    return this.show(this.domains);
  }

  drag(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    this.pointers.set(event.pointerId, event);
    const other = [...this.pointers.values()].find((pointer) => pointer !== event);
    const gap = ({ clientX, clientY }) => Math.hypot(clientX - other.clientX, clientY - other.clientY) || 1;
    if (other) this.move(other, other, gap(before) / gap(event));
    else if (event.pointerType !== "touch" || this.stage.matches(".zoomed")) this.move(before, event, 1);
  }

  // Brings what is under one place on the screen to another, with `factor` times as much in view.
  move(from, to, factor) {
    const toPlot = this.stage.querySelector("svg .root > g")?.getScreenCTM().inverse();
    if (!this.view || !toPlot) return;
    const [start, end] = [from, to].map(({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(toPlot));
    const domains = this.axes.map((axis) => {
      const scale = this.view.scale(axis);
      return [axis, scale.range().map((edge) => scale.invert(start[axis] + (edge - end[axis]) * factor))];
    });
    if (domains.every(([, [low, high]]) => isFinite(high - low) && low < high)) this.show(Object.fromEntries(domains));
  }

  show(domains) {
    this.domains = domains;
    this.stage.classList.toggle("zoomed", Object.keys(domains).length > 0);
    for (const axis of this.axes) this.view.signal(`${axis}Zoom`, domains[axis] ?? null).signal(`${axis}Ticks`, this.ticks(axis));
    return this.view.runAsync();
  }

  // As many of an axis's named ticks as have room. With none named, Vega picks its own.
  ticks(axis) {
    if (!this.named[axis]) return null;
    const scale = this.view.scale(axis).copy();
    const [low, high] = this.domains[axis] ?? [this.named[axis][0][0], this.named[axis].at(-1)[0]];
    scale.domain([low, high]);
    const kept = [];
    for (const [place, name] of this.named[axis]) {
      const room = axis === "x" ? 7 * name.length + 24 : 28;
      if (low <= place && place <= high && (!kept.length || Math.abs(scale(place) - scale(kept.at(-1))) >= room)) kept.push(place);
    }
    return kept;
  }
}

// The model and dataset of a card, or else the page's heading, and then the chart.
function fileName(figure, title) {
  const part = figure.closest(".card, .chapter");
  const owners = [part?.querySelector(".title") ?? document.querySelector("h1"), part?.querySelector(":scope > .eyebrow a")];
  return `${[...owners.map((owner) => owner?.textContent ?? ""), title].map(slug).filter(Boolean).join("-")}.vl.json`;
}

function download(spec, title, name) {
  // Elsewhere the page's colour variables mean nothing.
  const style = getComputedStyle(document.documentElement);
  const colours = (_, value) => style.getPropertyValue(/^var\((--[\w-]+)\)$/.exec(typeof value === "string" && value)?.[1]) || value;
  const text = JSON.stringify({ ...spec, description: title, background: "var(--paper)" }, colours, 2);
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  make("a", { href, download: name }).click();
}

function equip(figure) {
  const charts = [...figure.querySelectorAll("[data-spec]")];
  const title = charts[0].ariaLabel;
  const shown = () => specs[(charts.find((chart) => getComputedStyle(chart).display !== "none") ?? charts[0]).dataset.spec];
  const series = new Map(rowsOf(shown()).filter((row) => row.series).map((row) => [row.series, row.colour]));
  // A study's own chart may have any structure, and stays still.
  const axes = figure.matches(".own") ? [] : [...new Set(layersOf(shown()).flatMap(axesOf))];
  const zooms = axes.length > 0;
  const hidden = new Set();
  const stage = make("div", { className: "stage" });
  const status = make("p", { className: "small", role: "status" });
  const keys = [...figure.querySelectorAll(".legend li")].map((key) => key.cloneNode(true));
  const toggles = make("ul", { className: "legend toggles" }, ...keys);
  const panel = make("div", { className: "explorer" }, stage, toggles, status);
  const button = make("button", { type: "button", ariaPressed: "false" }, "Interactive");
  const zoom = zooms ? new Zoom(stage) : null;
  let spec, embedded;

  async function draw() {
    embedded?.finalize();
    const named = spec.usermeta?.ticks ?? {};
    const patch = (compiled) => steerable(compiled, axes, named);
    embedded = await vegaEmbed(stage, explorable(spec, hidden), { actions: false, renderer: "svg", tooltip: { theme: "custom" }, patch });
    await zoom?.attach(embedded.view, axes, named);
  }

  for (const [name, colour] of series.size > 1 ? series : []) {
    const box = make("input", { type: "checkbox", checked: true });
    box.onchange = () => {
      hidden[box.checked ? "delete" : "add"](name);
      draw();
    };
    const key = [...toggles.children].find((item) => plain(item.textContent) === plain(name)) ?? toggles.appendChild(make("li", { style: `--key:${colour ?? "var(--muted)"}` }));
    key.replaceChildren(make("label", {}, box, name));
  }

  button.onclick = async () => {
    const on = !panel.isConnected;
    button.ariaPressed = on;
    figure.classList.remove("live");
    if (!on) return panel.remove();
    spec = shown();
    stage.style.maxWidth = `${Math.max(...charts.map((chart) => chart.offsetWidth))}px`;
    charts.at(-1).after(panel);
    status.textContent = "Loading…";
    try {
      await loadVega();
      await draw();
      figure.classList.toggle("live", panel.isConnected);
      const touch = matchMedia("(pointer: coarse)").matches;
      const hint = touch ? "Pinch to zoom, drag to move, double-tap to reset." : "Scroll to zoom, drag to move, double-click to reset.";
      status.textContent = zooms ? hint : "";
    } catch (error) {
      status.textContent = `This chart stays as it is: ${error.message}`;
    }
  };

  const save = make("button", { type: "button", title: "Download this chart's Vega-Lite spec", onclick: () => download(shown(), title, fileName(figure, title)) }, "Vega-Lite");
  const tools = make("div", { className: "tools" }, ...(zooms || series.size > 1 ? [button] : []), save);
  figure.querySelector("figcaption > details").before(tools);
}

document.querySelectorAll("figure:has([data-spec])").forEach(equip);
