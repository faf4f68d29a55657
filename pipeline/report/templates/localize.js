const { labels, unit } = content;
const LENGTH = [{ name: "the whole recording", colour: "#DDE1E6" }];
const recordings = content.recordings.map(({ name, detections, ...span }) => ({
  name, ...span,
  detections: detections.map(([start, end, label, confidence]) => ({ name, start, end, label, confidence })),
}));
const ranked = d3.sort(recordings.flatMap((recording) => recording.detections), (detection) => -detection.confidence);
let least = -Infinity;

const shown = (recording) => recording.detections.filter((detection) => detection.confidence >= least);

function lanes(recording) {
  return [
    { segments: { starts: [recording.start], stops: [recording.end], values: [0] }, kinds: LENGTH, thin: true },
    ...d3.groups(shown(recording), (detection) => detection.label).map(([label, found]) => ({
      segments: { starts: found.map((d) => d.start), stops: found.map((d) => d.end), values: found.map(() => label) },
      kinds: labels, title: labels[label].name,
      confidence: found.map((d) => d.confidence), texts: found.map((d) => d.confidence.toFixed(2)),
    })),
  ];
}

const sorts = {
  "most detections": (recording) => -shown(recording).length,
  "most confident": (recording) => -(d3.max(recording.detections, (d) => d.confidence) ?? -1),
  longest: (recording) => recording.start - recording.end,
};

function update() {
  const kept = Math.ceil(ranked.length * (1 - byId("hidden-share").value / 100));
  least = ranked[kept - 1]?.confidence ?? -Infinity;
  const cutOff = ranked.length ? `, with a confidence of ${least.toFixed(2)} or more` : "";
  byId("shown").textContent = `showing ${d3.sum(recordings, (r) => shown(r).length)} of ${ranked.length} detections${cutOff}`;
  timeline.show({ recordings, unit, lanes, sorts });
}

function showActions() {
  const byLabel = d3.group(ranked, (detection) => detection.label);
  const rows = labels.map((kind, label) => {
    const found = byLabel.get(label) ?? [], [best] = found;
    const place = best ? [timeline.link(best.name), ` ${rounded(best.start)} to ${rounded(best.end)} ${unit}`] : "none";
    return [named(kind), found.length, new Set(found.map((d) => d.name)).size, place, best?.confidence.toFixed(2)];
  });
  byId("actions").replaceChildren(table(["Action", "Detections", "Recordings", "Most confident", "Its confidence"], rows));
}

address.bind(byId("hidden-share"), { page: "" });
address.listen(update);
update();
showActions();
