// The page of a run or a prediction: its recordings, and which activity is shown.
const oddness = ({ marks }) => (marks.some((mark) => mark.other) ? Infinity : marks.length);
const warning = (children) => element("p", children, { className: "warning" });

function showWarnings({ warnings, recordings }) {
  const others = recordings.filter((recording) => oddness(recording) === Infinity);
  byId("warnings").replaceChildren(element("div", [
    others.length > 0 && warning([`${others.length} of ${counted(recordings.length, "recording")} `, others.length === 1 ? "does" : "do",
      " not look like this procedure at all, so the steps drawn there mean little. See “Unusual recordings”."]),
    warnings.map(warning),
  ]));
}

function showUnusual({ recordings, judged, unit }) {
  const odd = d3.sort(recordings.filter(oddness), (recording) => -oddness(recording));
  const reasons = ({ name, marks }) => [
    marks.slice(0, 3).map(({ start, text, other }) => element("div", other ? text : `${unit === "s" ? `At ${rounded(start)} s` : `At frame ${start}`}: ${text}`)),
    marks.length > 3 && timeline.link(name, `and ${marks.length - 3} more`)];
  byId("unusual").replaceChildren(element("div", [
    element("p", judged || odd.length ? [element("b", `${odd.length} of ${counted(recordings.length, "recording")} `),
      odd.length === 1 ? "departs" : "depart", ` from ${content.againstTraining ? "the training recordings" : "the others"}`,
      ". Missing, extra, repeated, misplaced and overlong steps count, unless many recordings share them. ",
      "A mistake of the model's can look like one, so check each on its timeline."]
      : "There are too few recordings to say what is unusual."),
    odd.length > 0 && table(["Recording", "Where and why"], odd.map((recording) => [timeline.link(recording.name), reasons(recording)]), 8),
  ]));
}

function showTimelines(activity) {
  const { recordings, steps, labels, history } = activity, codes = codeKinds(activity), examples = new Set(history?.examples), tests = new Set(history?.test);
  const any = (key) => recordings.some((recording) => recording[key]);
  for (const recording of recordings) {
    recording.note = [recording.group, examples.has(recording.name) && "example: its labels were learned from",
      tests.has(recording.name) && "kept out of training"].filter(Boolean).join("; ");
  }
  byId("lanes").textContent = [
    "Each recording shows its steps, with any deviations numbered above them.",
    any("codes") && "The thin bar has the fine codes: variants or parts of a step that the model tells apart.",
    any("truth") && "“truth” is your labels.", any("video") && "Click a segment to play it.",
  ].filter(Boolean).join(" ");
  timeline.show({
    recordings,
    unit: activity.unit,
    onClick: any("video") ? play : undefined,
    sorts: {
      "most unusual": (recording) => -oddness(recording),
      longest: (recording) => recording.start - recording.end,
      "most segments": (recording) => -recording.found.stops.length,
      "least confident": (recording) => recording.confidence,
      ...(any("group") && { group: (recording) => recording.group }),
    },
    lanes: ({ found, codes: fine, truth }) => [
      { segments: found, kinds: steps, confidence: found.confidence },
      fine && { segments: fine, kinds: codes, title: "fine code", thin: true },
      truth && { segments: truth, kinds: labels, title: "truth" },
    ].filter(Boolean),
    marks: (recording) => recording.marks,
    beside: ({ name }) => ({
      recording: activity.typical.find((other) => content.againstTraining || other.name !== name),
      caption: content.againstTraining ? "a typical training recording" : "a typical recording",
    }),
  });
}

function showTypical({ recordings, examples, steps, unit, history }) {
  const byName = d3.index(recordings, ({ name }) => name);
  function cell(example) {
    const recording = byName.get(example.recording), span = `${rounded(example.start)} to ${rounded(example.stop)} ${unit}`;
    const picture = example.picture && element("img", [], { src: `data:image/jpeg;base64,${example.picture}`, alt: "" });
    return [timeline.link(recording.name),
      element("div", recording.video ? linkButton([picture, `Play ${span}`], () => play(recording, example)) : span, { className: "nowrap" })];
  }
  const rows = examples.flatMap((found, step) => (found.length ? [[named(steps[step]), ...found.map(cell)]] : []));
  byId("typical").replaceChildren(table(["Step", "Most typical", "Second", "Third"], rows));
  const next = history?.label_next ?? [];
  byId("label-next").replaceChildren(element("div", next.length > 0 &&
    [element("h3", "Most worth labelling next"), next.map((name, index) => [index > 0 && ", ", timeline.link(name)])]));
}

let shownActivity;

function showActivity() {
  const activity = content.activities.find(({ name }) => name === address.get("activity")) ?? content.activities[0];
  if (activity === shownActivity) return;
  shownActivity = activity;
  content.activities.forEach((one, index) => byId("activities").children[index].setAttribute("aria-pressed", one === activity));
  for (const show of [showWarnings, showProcedure, showGroups, showUnusual, showTimelines, showTypical, showScores, showModel]) show(activity);
}

byId("activities").append(...content.activities.map(({ name, recordings }) => element("button", `${name} (${recordings.length})`,
  { onclick: () => address.go({ activity: name, recording: "", search: "", page: "" }) })));
byId("notes")?.append(table(["Note"], content.notes.map((note) => [note]), 8));
address.listen(showActivity);
showActivity();
