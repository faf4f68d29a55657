const MOST_UNUSUAL = 10;
const stepNames = (activity) => activity.steps.map((step) => step.name);

// A fine code has its step's colour, and siblings alternate between strong and pale.
function codeKinds({ steps, history }) {
  const siblings = steps.map(() => 0);
  return history.hierarchy.map((ancestors, code) => {
    const step = ancestors.at(-1);
    return { name: `code ${code}`, style: steps[step].style, opacity: [0.75, 0.35, 0.55][siblings[step]++ % 3] };
  });
}

function showTimelines(activity) {
  const codes = codeKinds(activity), nested = activity.history.hierarchy[0].length > 1;
  for (const recording of activity.recordings) {
    recording.frames = recording.stops.at(-1);
    const weighted = [...pieces(recording)].map((p) => (p.stop - p.start) * recording.confidence[p.index]);
    recording.meanConfidence = total(weighted) / recording.frames;
  }
  byId("playable").hidden = !activity.pictures;
  timeline.show({
    recordings: activity.recordings,
    unit: activity.unit,
    onClick: player,
    sorts: {
      "most unusual": (recording) => -recording.oddness,
      longest: (recording) => -recording.frames / recording.rate,
      "most segments": (recording) => -recording.stops.length,
      "least confident": (recording) => recording.meanConfidence,
    },
    lanes: (recording) => [
      { segments: recording, kinds: activity.steps, height: 1, confidence: recording.confidence },
      nested && { segments: recording.codes, kinds: codes, height: 0.4, title: "fine code", quiet: true },
      recording.truth && { segments: recording.truth, kinds: activity.labels, height: 0.8, title: "truth" },
    ].filter(Boolean),
  });
}

function showUnusual({ recordings }) {
  const odd = recordings.filter((recording) => recording.reasons.length).sort((a, b) => b.oddness - a.oddness);
  const rows = odd.slice(0, MOST_UNUSUAL).map((recording) =>
    [timeline.link(recording.name), recording.reasons.map((reason) => element("div", reason))]);
  byId("unusual").replaceChildren(rows.length ? table(["Recording", "Why"], rows) : "None stands out.");
}

function showTypical(activity) {
  const recordings = new Map(activity.recordings.map((recording) => [recording.name, recording]));
  const cell = (step, [name, start, stop, confidence]) => {
    const recording = recordings.get(name), jpeg = activity.pictures?.[step][name];
    const [from, to] = [start, stop].map((frame) => rounded(frame / recording.rate));
    const details = `${from} to ${to} ${activity.unit}, confidence ${confidence.toFixed(2)}`;
    const picture = jpeg && element("img", [],
      { src: `data:image/jpeg;base64,${jpeg}`, alt: activity.steps[step].name, onclick: () => player(recording, start) });
    return [picture ?? "", timeline.link(name), element("div", details, { className: "quiet" })];
  };
  const rows = activity.typical.map((found, step) => [activity.steps[step].name, ...found.map((one) => cell(step, one))]);
  byId("typical").replaceChildren(table(["Step", "Most typical", "Second", "Third"], rows));
}

function showDurations(activity) {
  const traces = activity.steps.map(({ name, style }, step) => ({
    type: "box", orientation: "h", name: plain(name), y0: step, x: [], width: 0.6, hoverinfo: "x",
    fillcolor: style[0], line: { color: "#444", width: 1 }, marker: { size: 3 },
  }));
  for (const recording of activity.recordings) {
    for (const { start, stop, value } of pieces(recording)) traces[value].x.push((stop - start) / recording.rate);
  }
  plot("durations", traces, {
    height: Math.max(360, 80 + 22 * traces.length),
    xaxis: { title: { text: `duration (${activity.unit})` }, rangemode: "tozero", zeroline: false },
    yaxis: namedAxis(stepNames(activity), { autorange: "reversed" }),
  });
}

function showTransitions(activity) {
  const count = activity.steps.length, angle = (step) => (2 * Math.PI * step) / count;
  const x = activity.steps.map((_, step) => Math.sin(angle(step)));
  const y = activity.steps.map((_, step) => Math.cos(angle(step)));
  const edges = activity.transitions.flatMap((row, from) => row.map((times, to) => ({ from, to, times })));
  const strongest = edges.filter((edge) => edge.times).sort((a, b) => b.times - a.times).slice(0, 4 * count);
  const annotations = strongest.map(({ from, to, times }) => ({
    ax: x[from], ay: y[from], x: x[to], y: y[to], axref: "x", ayref: "y", text: "", arrowhead: 2,
    arrowwidth: 0.7 + (2.8 * times) / strongest[0].times, opacity: 0.3 + (0.7 * times) / strongest[0].times,
    arrowcolor: "#333", standoff: 12, startstandoff: 12,
  }));
  const hovertext = activity.steps.map(({ name }, from) => [
    `<b>${plain(name)}</b> is followed by`,
    ...strongest.filter((edge) => edge.from === from).map(({ to, times }) => `${plain(activity.steps[to].name)}: ${times}×`),
  ].join("<br>"));
  const side = (value, positive, negative, neither) => (value > 0.15 ? positive : value < -0.15 ? negative : neither);
  plot("transitions", [{
    mode: "markers+text", x, y, hovertext, hoverinfo: "text", text: stepNames(activity).map(plain), cliponaxis: false,
    textposition: x.map((_, step) => `${side(y[step] / 4, "top", "bottom", "middle")} ${side(x[step], "right", "left", "center")}`),
    marker: { size: 20, color: activity.steps.map((step) => step.style[0]) },
  }], {
    annotations, height: Math.max(360, Math.min(700, 80 + 22 * count)), margin: { l: 10, r: 10, t: 24, b: 10 },
    xaxis: { visible: false, range: [-1.8, 1.8] }, yaxis: { visible: false, range: [-1.25, 1.25] },
  });
}

function showTree({ name, steps, history }) {
  const root = { id: "root", parent: "", label: plain(name), color: "#eceef1", frames: total(history.code_frames) };
  const nodes = new Map([["root", root]]);
  history.hierarchy.forEach((ancestors, code) => ancestors.forEach((entry, level) => {
    const id = `${level}/${entry}`, top = level === ancestors.length - 1, step = steps[ancestors.at(-1)];
    const node = nodes.get(id) ?? { id, frames: 0, color: step.style[0], parent: top ? "root" : `${level + 1}/${ancestors[level + 1]}`,
      label: top ? plain(step.name) : `code ${entry}` };
    node.frames += history.code_frames[code];
    nodes.set(id, node);
  }));
  const column = (key) => [...nodes.values()].map((node) => node[key]);
  plot("tree", [{
    type: "icicle", ids: column("id"), labels: column("label"), parents: column("parent"), values: column("frames"),
    branchvalues: "total", sort: false, tiling: { orientation: "v" }, marker: { colors: column("color") },
    hovertemplate: "%{label}: %{value} frames<extra></extra>",
  }], { height: 70 + 45 * history.hierarchy[0].length, margin: { l: 0, r: 0, t: 24, b: 0 } });
}

function showTraining(activity) {
  const { losses, code_frames: frames, step_curve: curve, steps } = activity.history;
  const line = { mode: "lines+markers", line: { color: "#0072B2" } }, titled = (text) => ({ title: { text }, automargin: true });
  plot("loss", [{ ...line, x: losses.map((_, epoch) => epoch + 1), y: losses }], { xaxis: titled("epoch"), yaxis: titled("loss") });
  plot("usage", [{ type: "bar", y: frames, marker: { color: codeKinds(activity).map((code) => code.style[0]) } }],
    { xaxis: titled("finest code"), yaxis: titled("frames") });
  byId("automatic").hidden = !Object.keys(curve).length;
  if (!byId("automatic").hidden) {
    plot("step-curve", [{ ...line, x: Object.keys(curve).map(Number), y: Object.values(curve) }], {
      xaxis: titled("number of steps"), yaxis: titled("score"),
      annotations: [{ x: steps, y: curve[steps], text: `chosen: ${steps}`, ay: 40 }],
    });
  }
}

function showScores(activity) {
  const { scores, equal_split: equal, lengths, recordings } = activity.evaluation, keys = Object.keys(scores);
  const rows = [[activity.name, scores], ["equal split", equal]];
  if (content.activities.length > 1) rows.push(["all activities", content.summary], ["equal split", content.equal_split]);
  if (content.summary.spread) rows.push(["± over seeds", content.summary.spread]);
  byId("scores").replaceChildren(table(["", ...keys], rows.map(([name, row]) => [name, ...keys.map((key) => row[key].toFixed(1))])));
  byId("naming").textContent = `Scored on ${recordings} labelled recordings; lower is better for JSD only. ` +
    (activity.named_from_labels ? "These recordings were also used for naming the steps, so they do not test the names." : "");

  const labels = activity.labels.map((label, index) => ({ ...label, index })).sort((a, b) => a.order - b.order);
  const shares = labels.map(({ index }) => {
    const frames = activity.confusion.map((row) => row[index]);
    return frames.map((count) => (100 * count) / (total(frames) || 1));
  });
  plot("confusion", [{ type: "heatmap", z: shares, zmin: 0, zmax: 100, colorscale: [[0, "white"], [1, "#08306b"]],
    hovertemplate: "%{z:.0f}% of %{y} is in %{x}<extra></extra>", colorbar: { thickness: 10, ticksuffix: "%" } }], {
    height: Math.max(360, 160 + 18 * labels.length),
    xaxis: namedAxis(stepNames(activity), { title: { text: "step" } }),
    yaxis: namedAxis(labels.map((label) => label.name), { title: { text: "true label" }, autorange: "reversed" }),
  });
  const bars = (name, column, color) => ({ type: "bar", name, x: lengths.map((bin) => bin[0]), y: lengths.map((bin) => bin[column]),
    offset: 0, width: content.jsd_bin, opacity: 0.6, marker: { color } });
  plot("lengths", [bars("true", 1, "#0072B2"), bars("predicted", 2, "#E69F00")], {
    height: 360, barmode: "overlay", showlegend: true, legend: { x: 1, xanchor: "right" },
    xaxis: { title: { text: "length (frames)" } }, yaxis: { title: { text: "segments" } },
  });
}

function showActivity(chosen) {
  const activity = content.activities[chosen];
  [...byId("activities").children].forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
  byId("labelled").hidden = !activity.evaluation;
  for (const show of [showTimelines, showUnusual, showDurations, showTransitions, showTypical, showTree, showTraining]) show(activity);
  if (activity.evaluation) showScores(activity);
}

byId("activities").append(...content.activities.map((activity, index) =>
  element("button", `${activity.name} (${activity.recordings.length})`, { onclick: () => showActivity(index) })));
showActivity(0);
