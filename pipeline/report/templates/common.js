const content = JSON.parse(document.getElementById("content").textContent);
const byId = (id) => document.getElementById(id);
const rounded = (value) => String(Math.round(value * 100) / 100);
const brief = (value) => String(Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
const percent = (share) => `${100 * share}%`;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// Strings become text nodes, never markup. Children that are false or missing are left out.
function element(tag, children = [], { style, ...properties } = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  Object.assign(node.style, style);
  for (const child of [children].flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const quiet = (children) => element("p", children, { className: "quiet" });
const linkButton = (text, onclick) => element("button", text, { className: "link", onclick });
const inkOn = (colour) => (d3.lab(colour).l > 55 ? "#000" : "#fff");

// A kind is whatever a colour stands for: a step, a label or an action.
function named({ name, colour }) {
  return element("span", [element("i", [], { style: { background: colour } }), name], { className: "named" });
}

// A long table shows its first rows, says how many there are, and offers the rest.
function table(header, rows, limit = 20) {
  const line = (tag, cells) => element("tr", cells.map((cell) => element(tag, cell)));
  const body = element("tbody", rows.slice(0, limit).map((cells) => line("td", cells)));
  const more = rows.length > limit && quiet([`The first ${limit} of ${rows.length}. `, linkButton("Show all", () => {
    for (const cells of rows.slice(limit)) body.append(line("td", cells));
    Object.assign(body.children[limit], { tabIndex: -1 }).focus();
    more.remove();
  })]);
  return element("div", [element("table", [element("thead", line("th", header)), body]), more], { className: "table" });
}

// Segments are columns of `stops` and `values`, and of `starts` unless each begins where the last one ends.
function pieces({ stops, values, starts }) {
  return stops
    .map((stop, index) => ({ index, start: starts ? starts[index] : (stops[index - 1] ?? 0), stop, value: values[index] }))
    .filter((piece) => piece.value >= 0);
}
