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

function explorable(original, hidden) {
  const spec = structuredClone(original);
  for (const [name, rows] of Object.entries(spec.datasets)) spec.datasets[name] = rows.filter((row) => !hidden.has(row.series));
  const layers = layersOf(spec);
  for (const layer of layers) {
    layer.mark.clip = axesOf(layer).length > 0;
    if (layer.encoding?.description) layer.encoding.tooltip = layer.encoding.description;
  }
  const [zoomed] = layers.toSorted((a, b) => axesOf(b).length - axesOf(a).length);
  const encodings = axesOf(zoomed);
  if (encodings.length) zoomed.params = [{ name: "zoom", select: { type: "interval", encodings }, bind: "scales" }];
  return spec;
}

function download(spec, title) {
  // Elsewhere the page's colour variables mean nothing.
  const style = getComputedStyle(document.documentElement);
  const colours = (_, value) => style.getPropertyValue(/^var\((--[\w-]+)\)$/.exec(typeof value === "string" && value)?.[1]) || value;
  const text = JSON.stringify({ ...spec, description: title, background: "var(--paper)" }, colours, 2);
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  make("a", { href, download: `${title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}.vl.json` }).click();
}

function equip(figure) {
  const charts = [...figure.querySelectorAll("[data-spec]")];
  const title = charts[0].ariaLabel;
  const shown = () => specs[(charts.find((chart) => getComputedStyle(chart).display !== "none") ?? charts[0]).dataset.spec];
  const series = new Map(rowsOf(shown()).filter((row) => row.series).map((row) => [row.series, row.colour]));
  const zooms = layersOf(shown()).some((layer) => axesOf(layer).length);
  const hidden = new Set();
  const stage = make("div", { className: "stage" });
  const status = make("p", { className: "small", role: "status" });
  const keys = [...figure.querySelectorAll(".legend li")].map((key) => key.cloneNode(true));
  const toggles = make("ul", { className: "legend toggles" }, ...keys);
  const panel = make("div", { className: "explorer" }, stage, toggles, status);
  const button = make("button", { type: "button", ariaPressed: "false" }, "Interactive");
  let spec, embedded;

  async function draw() {
    embedded?.finalize();
    const tooltip = { theme: "custom" };
    embedded = await vegaEmbed(stage, explorable(spec, hidden), { actions: false, renderer: "svg", tooltip });
  }

  for (const [name, colour] of series.size > 1 ? series : []) {
    const box = make("input", { type: "checkbox", checked: true });
    box.onchange = () => {
      hidden[box.checked ? "delete" : "add"](name);
      draw();
    };
    const key = [...toggles.children].find((item) => item.textContent === name) ?? toggles.appendChild(make("li", { style: `--key:${colour ?? "var(--muted)"}` }));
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
      status.textContent = zooms ? "Scroll to zoom, drag to move, double-click to reset." : "";
    } catch (error) {
      status.textContent = `This chart stays as it is: ${error.message}`;
    }
  };

  const save = make("button", { type: "button", title: "Download this chart's Vega-Lite spec", onclick: () => download(shown(), title) }, "Vega-Lite");
  const tools = make("div", { className: "tools" }, ...(zooms || series.size > 1 ? [button] : []), save);
  figure.querySelector("figcaption > details").before(tools);
}

document.querySelectorAll("figure:has([data-spec])").forEach(equip);
