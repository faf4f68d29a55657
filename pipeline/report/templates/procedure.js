// The opening section: how many steps, in which order, for how long, and how far to trust it.
const OPTIONAL = 0.85, LOOP = 0.25; // shares of the recordings that have a step, and that return to it

const chip = ({ name, colour }) => element("span", name, { className: "chip", style: { background: colour, color: inkOn(colour) } });

function describeOrder({ procedure, steps }) {
  const { kind, order, recordings } = procedure;
  const alike = `of the visits that two recordings share, ${Math.round(100 * procedure.agreement)}% come in the same order`;
  const listed = (title, found, count) => found.length > 0 && element("p", [element("b", title), found.map((summary, index) =>
    [" ", named({ ...steps[summary.step], name: `${steps[summary.step].name} (${count(summary)} of ${recordings})${index < found.length - 1 ? "," : ""}` })])]);
  return [
    element("p", {
      ordered: [element("b", "The usual order"), ` (${alike}):`],
      varies: [element("b", "The order varies"), `; ${alike}. The flow shows the commonest paths.`],
      cycles: [element("b", "The steps come round again and again"), ", with no single order. The flow shows the commonest paths."],
      unknown: "One recording cannot show what is usual.",
    }[kind]),
    order.length > 0 && element("ol", order.map((step) => element("li", chip(steps[step]))), { className: "order" }),
    listed("Optional, only in some recordings:", procedure.steps.filter((s) => s.recordings < OPTIONAL * recordings), (s) => s.recordings),
    kind !== "cycles" && listed("Loops, visited more than once:", procedure.steps.filter((s) => s.returns >= LOOP * recordings), (s) => s.returns),
  ];
}

function describeTrust({ recordings, evaluation, conclusions }) {
  const doubtful = recordings.filter((recording) => recording.confidence < 0.5).length;
  const { scores, equal_split: equal } = evaluation ?? {};
  return element("p", [
    element("b", "How far to trust it. "),
    conclusions.map((sentence) => `${sentence} `),
    scores
      ? `On ${counted(evaluation.recordings, "labelled recording")}, ${Math.round(scores.mof)}% of the frames are right; cutting each into equal parts gets ${Math.round(equal.mof)}%. `
      : "These recordings were not scored against labels, so look at the typical segments. ",
    `Confidence, the model's own estimate from 0 to 1 that a segment has the right step, averages ${d3.mean(recordings, (recording) => recording.confidence).toFixed(2)}`,
    doubtful ? `, and is below 0.5 in ${counted(doubtful, "recording")}.` : ".",
  ]);
}

function durationTable({ procedure, steps, unit }) {
  const least = d3.min(procedure.steps, ({ visit }) => visit[0]), most = d3.max(procedure.steps, ({ visit }) => visit[4]);
  const scale = d3.scaleLog([least, most * 1.01], [0, 1]), time = (text) => element("span", `${text} ${unit}`, { className: "nowrap" });
  const rows = d3.sort(procedure.steps, ({ place }) => place).map(({ step, recordings, total, visit: [low, lower, median, upper, high] }) => [
    named(steps[step]), time(brief(median)), time(`${brief(low)}–${brief(high)}`),
    rangeBar(scale, [[low, high, 1, "#57606a"], [lower, upper, 10, steps[step].colour], [median, median, 14, "#1c2128"]]),
    time(brief(total)), element("span", `${recordings} of ${procedure.recordings}`, { className: "nowrap" }),
  ]);
  return table(["Step", "Median visit", "Range", "Middle half, on a log scale", "Median total", "Recordings"], rows, 30);
}

function transitionTable(activity) {
  const { moves, recordings } = activity.procedure, node = (step) => (step < 0 ? stepOrEnd(activity, step).name : named(activity.steps[step]));
  const rows = moves.map((move) => [node(move.source), node(move.target), move.count, `${move.recordings} of ${recordings}`]);
  return element("details", [element("summary", `All ${counted(moves.length, "transition")}`), table(["From", "To", "Times", "Recordings"], rows)]);
}

function showProcedure(activity) {
  const { procedure, unit } = activity, names = new Set(activity.steps.map(({ name }) => name)).size, unused = names - procedure.steps.length;
  byId("overview").replaceChildren(element("div", [
    element("p", [element("b", counted(procedure.steps.length, "step")),
      ` in ${counted(procedure.recordings, content.againstTraining ? "training recording" : "recording")}, typically ${brief(procedure.length)} ${unit} in all.`,
      names < activity.steps.length && ` The model found ${activity.steps.length}; those that share a name count as one.`,
      unused > 0 && ` The model has ${unused} more that no recording uses.`], { className: "lead" }),
    describeOrder(activity), describeTrust(activity),
  ]));
  byId("flow").replaceChildren(drawFlow(activity));
  byId("durations").replaceChildren(durationTable(activity));
  byId("transitions").replaceChildren(transitionTable(activity));
}
