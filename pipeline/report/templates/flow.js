// The order of the steps as a flow from a start to an end, laid out by dagre.
const [START, END] = [-1, -2];
const COMMON_MOVE = 0.25, MOVES_A_STEP = 1.6, MOST_FLOW_STEPS = 30, MOST_LETTERS = 24;

const stepOrEnd = (activity, step) => activity.steps[step] ?? { name: step === START ? "start" : "end", colour: "#ffffff" };

// Each step's commonest way in and out, then the other common moves while the picture stays readable.
function drawnMoves({ moves, steps, recordings }) {
  const widespread = d3.sort(steps, (step) => -step.recordings).slice(0, MOST_FLOW_STEPS).map(({ step }) => step);
  const nodes = new Set([START, END, ...widespread]);
  const possible = moves.filter(({ source, target }) => nodes.has(source) && nodes.has(target));
  const drawn = new Set([...nodes].flatMap((node) =>
    [possible.find((move) => move.source === node), possible.find((move) => move.target === node)]).filter(Boolean));
  for (const move of possible) {
    if (move.recordings >= COMMON_MOVE * recordings && drawn.size < MOVES_A_STEP * nodes.size) drawn.add(move);
  }
  return possible.filter((move) => drawn.has(move));
}

// Steps are ranked by when they first come, so that an arrow upwards is always a return.
function layOut(activity, moves) {
  const place = new Map([[START, -1], [END, Infinity], ...activity.procedure.steps.map(({ step, place }) => [step, place + step * 1e-9])]);
  const graph = new dagre.graphlib.Graph({ multigraph: true }).setGraph({ ranksep: 18, nodesep: 16, edgesep: 14, marginx: 14, marginy: 4 });
  for (const step of new Set(moves.flatMap(({ source, target }) => [source, target]))) {
    const { name, colour } = stepOrEnd(activity, step), letters = [...name];
    const text = letters.length > MOST_LETTERS ? `${letters.slice(0, MOST_LETTERS - 1).join("")}…` : name;
    graph.setNode(String(step), { name, text, colour, isEnd: step < 0, width: 22 + 6.8 * text.length, height: 22 });
  }
  moves.forEach((move, index) => {
    const returns = place.get(move.source) > place.get(move.target), ends = [move.source, move.target].map(String);
    const weight = Math.ceil((returns ? 1 : 10) * move.recordings / activity.procedure.recordings);
    graph.setEdge(...(returns ? ends.reverse() : ends), { move, returns, weight }, String(index));
  });
  dagre.layout(graph);
  return graph;
}

function drawFlow(activity) {
  const { moves: all, recordings } = activity.procedure, moves = drawnMoves(activity.procedure), graph = layOut(activity, moves);
  const svg = drawing(graph.graph().width, graph.graph().height, "The order of the steps; the table of transitions has the same");
  svg.append("marker").attr("id", "arrow").attr("viewBox", "0 0 8 8").attr("refX", 7).attr("refY", 4).attr("orient", "auto")
    .attr("markerUnits", "userSpaceOnUse").attr("markerWidth", 9).attr("markerHeight", 9)
    .append("path").attr("d", "M0,0L8,4L0,8Z").attr("fill", "#424a53");
  const line = d3.line((point) => point.x, (point) => point.y).curve(d3.curveBasis);
  for (const { move, returns, points } of graph.edges().map((edge) => graph.edge(edge))) {
    svg.append("path").attr("class", "move").attr("d", line(returns ? points.toReversed() : points)).attr("marker-end", "url(#arrow)")
      .attr("fill", "none").attr("stroke", "#6e7781").attr("stroke-width", 0.6 + (2.4 * move.recordings) / recordings)
      .attr("stroke-dasharray", returns ? "5 3" : null)
      .append("title").text(`${move.recordings} of ${recordings} recordings`);
  }
  for (const { x, y, width, height, name, text, colour, isEnd } of graph.nodes().map((node) => graph.node(node))) {
    const node = svg.append("g").attr("transform", `translate(${x},${y})`);
    node.append("title").text(name);
    node.append("rect").attr("x", -width / 2).attr("y", -height / 2).attr("width", width).attr("height", height)
      .attr("rx", isEnd ? 11 : 4).attr("fill", colour).attr("stroke", isEnd ? "#1c2128" : null);
    node.append("text").text(text).attr("dy", "0.35em").attr("text-anchor", "middle").attr("fill", inkOn(colour));
  }
  const share = Math.round((100 * d3.sum(moves, (move) => move.count)) / d3.sum(all, (move) => move.count));
  return figure(svg, "flow", ["Thicker arrows are taken by more recordings, and dashed ones go back. ",
    moves.length < all.length && `Drawn are ${moves.length} of the ${all.length} transitions, ${share}% of those made.`]);
}
