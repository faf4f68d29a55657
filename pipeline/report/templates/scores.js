// With labels: the scores, the confusion of labels and steps, and the lengths of segments.
function scoreTable({ name, evaluation, namedFromLabels }) {
  const { summary } = content, several = content.activities.length > 1;
  const columns = [
    [several ? name : "Result", evaluation.scores], [several ? `${name}, in equal parts` : "Equal parts", evaluation.equal_split],
    evaluation.spread && ["± over seeds", evaluation.spread],
    several && ["All activities", summary], several && ["All activities, in equal parts", content.equalSplit],
    summary.spread && (several || !evaluation.spread) && ["± over seeds, overall", summary.spread],
  ].filter(Boolean);
  const rows = Object.keys(evaluation.scores).map((key) => [
    [content.scoreNames[key] ?? key, " ", key in content.scoreNames && element("small", `(${key})`)],
    ...columns.map(([, scores]) => scores[key]?.toFixed(1) ?? "–")]);
  return element("div", [
    quiet([`Scored on ${counted(evaluation.recordings, "labelled recording")}. `, [summary.supervision, summary.protocol, summary.caveat].map((text) => text && `${text} `),
      namedFromLabels && "These recordings also named the steps, so they do not test the names. ",
      "“Equal parts” is the score for cutting every recording into as many equal parts as there are steps: the least that a method should beat."]),
    table(["Score", ...columns.map(([title]) => title)], rows, 30),
  ]);
}

function confusionTable({ labels, steps, confusion }) {
  const used = d3.range(steps.length).filter((step) => d3.sum(confusion[step]));
  const rows = d3.sort(labels.entries(), ([, label]) => label.order).map(([index, label]) => {
    const frames = d3.sum(confusion, (row) => row[index]) || 1;
    return [named(label), ...used.map((step) => {
      const share = confusion[step][index] / frames, background = d3.interpolateRgb("white", "#1c2128")(share);
      return element("div", share >= 0.005 && Math.round(100 * share), { style: { background, color: inkOn(background) } });
    })];
  });
  return table(["Label ↓, step →", ...used.map((step) => named(steps[step]))], rows, 30);
}

function lengthChart({ recordings, unit, evaluation }) {
  const scored = recordings.filter(({ name, truth }) => truth && (evaluation.scored?.includes(name) ?? true));
  const lengths = (key) => scored.flatMap((recording) => pieces(recording[key]).map(({ start, stop }) => stop - start));
  const kinds = [{ name: "true", colour: "#bbbbbb", values: lengths("truth") }, { name: "found", colour: "#1c2128", values: lengths("found") }];
  const domain = d3.nice(0, d3.max(kinds, ({ values }) => d3.max(values)), 30), bin = d3.bin().domain(domain).thresholds(d3.ticks(...domain, 30));
  const series = kinds.map(({ colour, values }) =>
    ({ colour, curve: d3.curveStepAfter, points: [[0, 0], ...bin(values).map((found) => [found.x0, found.length]), [domain[1], 0]] }));
  return figure(lineChart(series, `length (${unit})`, "segments"), "lengths", kinds.map((kind) => [named(kind), " "]));
}

function showScores(activity) {
  byId("labelled").hidden = !activity.evaluation;
  if (!activity.evaluation) return;
  byId("scores").replaceChildren(scoreTable(activity));
  byId("confusion").replaceChildren(confusionTable(activity));
  byId("lengths").replaceChildren(lengthChart(activity));
}
