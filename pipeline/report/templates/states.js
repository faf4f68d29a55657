const { clips, kinds, unit } = content;

const misfits = new Set(content.misfits);

function lanes(clip) {
  const lane = (title, segments) => ({ title, segments, kinds });
  return [lane("", clip.phases), lane("tracklets", clip.tracklets), ...(clip.truth ? [lane("truth", clip.truth)] : [])];
}

byId("actions").append(table(["Clip", `Action at (${unit})`, "Confidence", ""],
  d3.sort(clips, (clip) => !misfits.has(clip.name)).map(({ name, time, confidence }) =>
    [timeline.link(name), rounded(time), confidence?.toFixed(2), misfits.has(name) && "does not fit"]), 10));

const sorts = {
  length: (clip) => clip.end - clip.start,
  "place of the action": (clip) => clip.place,
  "lowest confidence": (clip) => clip.confidence,
};
if (clips.some((clip) => clip.truth)) sorts["lowest precision"] = (clip) => clip.precision ?? 3;
byId("search").placeholder = "Search clips";
timeline.show({ recordings: clips, unit, sorts, lanes });

function still(clip, title) {
  const caption = title === "action" ? `action at ${rounded(clip.time)} ${unit}` : title;
  const src = clip.stills[title];
  const picture = src ? element("img", [], { src, alt: `${clip.name}, ${caption}` }) : "not found";
  return element("figure", [picture, element("figcaption", caption)]);
}

byId("stills")?.append(...clips.map((clip) => element("div", [
  element("h3", timeline.link(clip.name)),
  element("div", ["before", "action", "after"].map((title) => still(clip, title)), { className: "three" }),
])));
