// The order of the steps as a flow from a start to an end. The commonest path runs down the middle,
// with moves that skip ahead on its right and moves that go back on its left.
const [START, END] = [-1, -2];
const COMMON_MOVE = 0.15, MOVES_A_STEP = 1.8, MOST_FLOW_STEPS = 30, MOST_LETTERS = 24;
const ROW = 42, BOX = 24, TRACK = 13;

const stepOrEnd = (activity, step) => activity.steps[step] ?? { name: step === START ? "start" : "end", colour: "#ffffff" };

// From the order in which steps first come, each is moved to wherever the most moves then run straight down, and the rest are short.
function column({ moves, steps }) {
  const widespread = d3.sort(steps, (step) => -step.recordings).slice(0, MOST_FLOW_STEPS);
  function merit(order) {
    const rows = new Map([START, ...order, END].map((step, row) => [step, row]));
    return d3.sum(moves, ({ source, target, recordings }) => {
      const drop = rows.get(target) - rows.get(source);
      return recordings * ((drop === 1) + (drop > 0) - Math.abs(drop) / 10);
    });
  }
  let order = d3.sort(widespread, (step) => step.place).map(({ step }) => step);
  for (const step of [...order, ...order]) {
    const others = order.filter((other) => other !== step);
    order = d3.greatest([order, ...order.map((_, row) => others.toSpliced(row, 0, step))], merit);
  }
  return [START, ...order, END];
}

// Each step's commonest way in and out, then the other common moves while the picture stays readable.
function drawnMoves({ moves, recordings }, nodes) {
  const possible = moves.filter(({ source, target }) => nodes.includes(source) && nodes.includes(target));
  const drawn = new Set(nodes.flatMap((node) =>
    [possible.find((move) => move.source === node), possible.find((move) => move.target === node)]).filter(Boolean));
  for (const move of possible) {
    if (move.recordings >= COMMON_MOVE * recordings && drawn.size < MOVES_A_STEP * nodes.length) drawn.add(move);
  }
  return [...drawn].map((move) => ({ ...move, from: nodes.indexOf(move.source), to: nodes.indexOf(move.target) }));
}

// Gives each move of one side a `track` outside those that it spans, and its own `ports` on both boxes.
function route(moves) {
  const span = ({ from, to }) => d3.extent([from, to]), placed = [];
  for (const move of d3.sort(moves, ({ from, to }) => Math.abs(to - from))) {
    const [top, bottom] = span(move), met = placed.filter((other) => span(other)[0] < bottom && span(other)[1] > top);
    placed.push(Object.assign(move, { track: 1 + (d3.max(met, ({ track }) => track) ?? 0), ports: {} }));
  }
  for (const row of new Set(moves.flatMap(span))) {
    const upwards = (move) => span(move)[1] === row;
    const own = d3.sort(moves.filter((move) => span(move).includes(row)), (move) => (upwards(move) ? move.track - 1000 : -move.track));
    own.forEach((move, index) => { move.ports[row] = ((index + 0.5) / own.length - 0.5) * BOX; });
  }
  return 12 + TRACK * (d3.max(moves, ({ track }) => track) ?? 0);
}

function movePath({ from, to, track, ports }, half) {
  if (!track) return `M0,${from * ROW + BOX / 2}V${to * ROW - BOX / 2}`;
  const side = Math.sign(to - from), outer = side * (half + 8 + track * TRACK), path = d3.path();
  const [leaves, arrives] = [from, to].map((row) => row * ROW + ports[row]);
  path.moveTo(side * half, leaves);
  path.arcTo(outer, leaves, outer, arrives, 9);
  path.arcTo(outer, arrives, side * half, arrives, 9);
  path.lineTo(side * half, arrives);
  return path;
}

function drawFlow(activity) {
  const { moves: all, recordings } = activity.procedure, nodes = column(activity.procedure), moves = drawnMoves(activity.procedure, nodes);
  const boxes = nodes.map((step) => stepOrEnd(activity, step));
  const text = ({ name }) => ([...name].length > MOST_LETTERS ? `${[...name].slice(0, MOST_LETTERS - 1).join("")}…` : name);
  const half = Math.max(42, 10 + 3.5 * d3.max(boxes, (box) => text(box).length));
  const left = half + route(moves.filter(({ from, to }) => to < from)), right = half + route(moves.filter(({ from, to }) => to > from + 1));
  const svg = drawing(left + right, (nodes.length - 1) * ROW + BOX + 4, "The order of the steps; the table of transitions has the same");
  svg.append("marker").attr("id", "arrow").attr("viewBox", "0 0 8 8").attr("refX", 7).attr("refY", 4).attr("orient", "auto")
    .attr("markerUnits", "userSpaceOnUse").attr("markerWidth", 9).attr("markerHeight", 9)
    .append("path").attr("d", "M0,0L8,4L0,8Z").attr("fill", "#424a53");
  const canvas = svg.append("g").attr("transform", `translate(${left},${BOX / 2 + 2})`);
  for (const move of moves) {
    const share = move.recordings / recordings;
    canvas.append("path").attr("class", "move").attr("d", movePath(move, half)).attr("marker-end", "url(#arrow)")
      .attr("fill", "none").attr("stroke", "#6e7781").attr("stroke-width", 0.6 + 2.2 * share)
      .append("title").text(`${boxes[move.from].name} → ${boxes[move.to].name}: ${move.recordings} of ${recordings} recordings`);
    if (!move.track) canvas.append("text").text(`${Math.round(100 * share)}%`).attr("x", 8).attr("y", (move.from + 0.5) * ROW + 4).attr("font-size", 10).attr("fill", "#57606a");
  }
  boxes.forEach((box, row) => {
    const node = canvas.append("g").attr("class", "box").attr("transform", `translate(0,${row * ROW})`), isEnd = nodes[row] < 0;
    node.append("title").text(box.name);
    node.append("rect").attr("x", -half).attr("y", -BOX / 2).attr("width", 2 * half).attr("height", BOX)
      .attr("rx", isEnd ? BOX / 2 : 4).attr("fill", box.colour).attr("stroke", isEnd ? "#1c2128" : null);
    node.append("text").text(text(box)).attr("dy", "0.35em").attr("text-anchor", "middle").attr("fill", inkOn(box.colour));
  });
  const share = Math.round((100 * d3.sum(moves, (move) => move.count)) / d3.sum(all, (move) => move.count));
  return figure(svg, "flow", ["Widths and percentages show how many recordings take an arrow. Those on the left go back, those on the right skip ahead. ",
    moves.length < all.length && `Drawn are ${moves.length} of the ${all.length} transitions, ${share}% of those made.`]);
}
