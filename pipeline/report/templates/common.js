const content = JSON.parse(document.getElementById("content").textContent);
const byId = (id) => document.getElementById(id);
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const rounded = (value) => String(Math.round(value * 100) / 100);

// Plotly reads its labels as a subset of HTML, so every name passes through here.
const plain = (text) =>
  String(text).replace(/[&<>%$]/g, (character) => `&#${character.charCodeAt(0)};`);

// Strings become text nodes, never markup.
function element(tag, children = [], properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...[children].flat());
  return node;
}

function table(header, rows) {
  const line = (tag, cells) => element("tr", cells.map((cell) => element(tag, cell)));
  return element("table", [line("th", header), ...rows.map((cells) => line("td", cells))]);
}

function* pieces({ stops, values, starts }) {
  for (let index = 0; index < stops.length; index++) {
    const start = starts ? starts[index] : (stops[index - 1] ?? 0);
    if (values[index] >= 0) yield { index, start, stop: stops[index], value: values[index] };
  }
}

function fill([color, shape]) {
  return { color, pattern: { shape, fgcolor: "white", fillmode: "overlay", size: 6, solidity: 0.3 } };
}

// An axis of numbered rows or columns, since two names may be the same.
function namedAxis(names, more = {}) {
  const tickvals = names.map((_, index) => index);
  return { tickvals, ticktext: names.map(plain), automargin: true, zeroline: false, showgrid: false, ...more };
}

function plot(id, traces, layout) {
  const common = { height: 320, margin: { l: 50, r: 10, t: 24, b: 45 }, showlegend: false,
    font: { family: "system-ui, sans-serif", size: 12 } };
  const config = { responsive: true, displaylogo: false, toImageButtonOptions: { format: "svg", filename: id },
    modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]] };
  return Plotly.react(byId(id), traces, { ...common, ...layout }, config);
}
