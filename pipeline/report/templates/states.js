const { clips, kinds, unit } = content;

function lanes(clip) {
  const lane = (title, segments, height) => ({ title, segments, kinds, height });
  return [
    lane("", clip.phases, 1.1),
    lane("tracklets", clip.tracklets, 0.9),
    ...(clip.truth ? [lane("truth", clip.truth, 0.9)] : []),
  ];
}

const sorts = { length: (clip) => clip.frames, "place of the action": (clip) => clip.place };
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
