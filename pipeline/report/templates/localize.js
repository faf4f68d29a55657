const { labels, unit } = content;
const kinds = [...labels, { name: "length", style: ["#DDE1E6", ""] }];
// Times are already in the page's unit, so each recording has a rate of one.
const recordings = content.recordings.map(({ name, length, detections }) => ({
  name, rate: 1, frames: length,
  detections: detections.map(([start, end, label, confidence]) => ({ name, start, end, label, confidence })),
}));
const ranked = recordings.flatMap((recording) => recording.detections).sort((a, b) => b.confidence - a.confidence);
let least = -Infinity;

const shown = (recording) => recording.detections.filter((detection) => detection.confidence >= least);

function lanes(recording) {
  const byLabel = [...Map.groupBy(shown(recording), (detection) => detection.label)];
  // The search reads the first lane's values, so the labels follow the one that is drawn.
  const values = [labels.length, ...byLabel.map(([label]) => label)];
  return [
    { segments: { stops: [recording.frames], values }, kinds, height: 1 },
    ...byLabel.map(([label, found]) => ({
      segments: { starts: found.map((d) => d.start), stops: found.map((d) => d.end), values: found.map(() => label) },
      kinds, height: 1, title: plain(labels[label].name), confidence: found.map((d) => d.confidence),
    })),
  ];
}

function applyLimit() {
  const kept = Math.ceil(ranked.length * (1 - byId("hidden-share").value / 100));
  least = ranked[kept - 1]?.confidence ?? -Infinity;
  byId("shown").textContent = `showing ${total(recordings.map((r) => shown(r).length))} of ${ranked.length} detections`;
}

function showActions() {
  const byLabel = Map.groupBy(ranked, (detection) => detection.label);
  const rows = labels.map(({ name }, label) => {
    const found = byLabel.get(label) ?? [], [best] = found;
    return [name, String(found.length), String(new Set(found.map((d) => d.name)).size),
      best ? [timeline.link(best.name), ` ${rounded(best.start)} to ${rounded(best.end)} ${unit}`] : "none"];
  });
  byId("actions").replaceChildren(table(["Action", "Detections", "Recordings", "Most confident"], rows));
}

applyLimit();
showActions();
timeline.show({
  recordings, unit, lanes,
  sorts: {
    "most detections": (recording) => -shown(recording).length,
    "most confident": (recording) => -recording.detections.reduce((best, d) => Math.max(best, d.confidence), -1),
    longest: (recording) => -recording.frames,
  },
});
byId("hidden-share").oninput = () => {
  applyLimit();
  byId("search").dispatchEvent(new Event("input")); // draws again, keeping the search and the sort
};
