// A searchable, sortable timeline. Only one page is drawn, so thousands of recordings stay quick.
// A recording's name leads to that recording alone, with a table of its segments.
//
// `view` has `recordings` (each with a `name`, an `end` and perhaps a `start`, in the `unit`, and a `note`),
// `sorts` (a key function by title) and `lanes(recording)`. It may have `marks(recording)` (each with a start, a stop and a
// text), `beside(recording)` (another recording and its `caption`) and `onClick(recording, piece, lane)`.
// A lane has `segments`, the `kinds` that their values index, and perhaps a `title` and a `confidence` and
// `texts` (in place of names on the bars) per segment. A `thin` lane is left out of the legend, the search and the table.
const timeline = (() => {
  const PAGE = 12, MOST_ZOOM = Number(byId("zoom").max);
  let view, chosenBefore = "";

  const startOf = (recording) => recording.start ?? 0;
  const mainLanes = (recording) => view.lanes(recording).filter((lane) => !lane.thin);
  const kindsOf = (recording) => mainLanes(recording).flatMap(({ segments, kinds }) =>
    [...new Set(segments.values)].map((value) => kinds[value]).filter(Boolean));

  function link(name, text = name) {
    const onclick = (event) => {
      event.preventDefault();
      address.go({ recording: name, zoom: "" });
      showChosen();
    };
    return element("a", text, { href: address.hashWith({ recording: name }), onclick });
  }

  function showChosen() {
    byId("chosen").focus({ preventScroll: true });
    byId("chosen").closest("section").scrollIntoView();
  }

  function currentPage() {
    const query = byId("search").value.trim().toLowerCase(), key = view.sorts[address.get("sort")];
    const matches = (recording) => [recording, ...kindsOf(recording)].some(({ name }) => name.toLowerCase().includes(query));
    const matching = view.recordings.filter((recording) => !query || matches(recording));
    const found = key ? d3.sort(matching, (recording) => key(recording)) : matching;
    const last = Math.max(0, Math.ceil(found.length / PAGE) - 1), page = Math.max(0, Math.min(parseInt(address.get("page")) || 0, last));
    const shown = found.slice(page * PAGE, (page + 1) * PAGE);
    byId("page").textContent = found.length ? `${page * PAGE + 1}–${page * PAGE + shown.length} of ${found.length}` : "no match";
    Object.assign(byId("previous"), { disabled: page === 0, onclick: () => address.amend({ page: page - 1 }) });
    Object.assign(byId("next"), { disabled: page === last, onclick: () => address.amend({ page: page + 1 }) });
    return shown;
  }

  function drawRecording(recording, scale, caption) {
    const marks = view.marks?.(recording) ?? [];
    const span = startOf(recording) !== 0 && `${rounded(startOf(recording))} to ${rounded(recording.end)} ${view.unit}`;
    const row = (text, drawn) => element("div", [element("div", text, { className: "title" }), drawn], { className: "row" });
    const title = caption ? recording.name : link(recording.name);
    return element("div", [
      element("div", [title, [caption, recording.note, span].map((text) => text && element("small", text))], { className: "name" }),
      marks.length > 0 && row("", drawMarks(marks, scale)),
      view.lanes(recording).map((lane) => row(!lane.thin && lane.title, drawLane(recording, lane, scale, view))),
    ], { className: "recording" });
  }

  // Every recording is drawn from its own start. The axis has the first one's times, unless a page mixes starts.
  function drawBars(shown, chosen, caption) {
    const stretch = byId("stretch").checked, zoom = 2 ** byId("zoom").value;
    const longest = d3.max(shown, (recording) => recording.end - startOf(recording)) ?? 1;
    const scaleOf = (recording) => d3.scaleLinear().domain([startOf(recording), stretch ? recording.end : startOf(recording) + longest]);
    const ownTimes = shown.length && (chosen || new Set(shown.map(startOf)).size === 1);
    const axis = stretch ? d3.scaleLinear().domain([0, 100]) : ownTimes ? scaleOf(shown[0]) : d3.scaleLinear().domain([0, longest]);
    const pixels = zoom * Math.min(byId("timeline").clientWidth, 700); // so that the labels fit on paper too
    const ticks = axis.ticks(pixels / 80).filter((tick) => axis(tick) < 1 - 50 / pixels)
      .map((tick) => element("span", rounded(tick), { style: { left: percent(axis(tick)) } }));
    byId("bars").style.width = percent(zoom);
    byId("bars").classList.toggle("titled", shown.some((recording) => mainLanes(recording).some((lane) => lane.title)));
    byId("bars").replaceChildren(
      ...shown.map((recording, index) => drawRecording(recording, scaleOf(recording), chosen && index > 0 && caption)),
      element("div", [element("div", [], { className: "title" }), element("div", ticks, { className: "ticks" })], { className: "row" }));
    byId("axis-title").textContent = stretch ? "percent of the recording"
      : `time${ownTimes ? "" : " from the start of each recording"} (${view.unit})`;
    const kinds = d3.sort(shown.flatMap(kindsOf), (kind) => kind.order ?? 0);
    byId("legend").replaceChildren(...d3.groups(kinds, (kind) => kind.colour).map(([colour, alike]) =>
      named({ colour, name: [...new Set(alike.map((kind) => kind.name))].join(" = ") })));
  }

  function zoomTo(recording, { start, stop }) {
    const length = recording.end - startOf(recording), wanted = Math.floor(Math.log2(length / (stop - start) / 8));
    address.amend({ zoom: Math.max(0, Math.min(wanted, MOST_ZOOM)), stretch: true });
    const lane = byId("bars").querySelector(".lane"), middle = ((start + stop) / 2 - startOf(recording)) / length;
    byId("timeline").scrollLeft = lane.offsetLeft + middle * lane.offsetWidth - byId("timeline").clientWidth / 2;
    byId("timeline").scrollIntoView({ block: "nearest" });
  }

  function segmentTable(recording) {
    const lanes = mainLanes(recording), sure = lanes.some((lane) => lane.confidence);
    const rows = lanes.flatMap((lane) => pieces(lane.segments).map((piece) => [
      [named(lane.kinds[piece.value]), lane.title && lane.title !== lane.kinds[piece.value].name && ` (${lane.title})`],
      ...[piece.start, piece.stop, piece.stop - piece.start].map(rounded),
      ...(sure ? [lane.confidence?.[piece.index].toFixed(2)] : []),
      [linkButton("Zoom", () => zoomTo(recording, piece)),
        view.onClick && recording.video && [" ", linkButton("Play", () => view.onClick(recording, piece, lane))]],
    ]));
    const times = ["Start", "Stop", "Duration"].map((title) => `${title} (${view.unit})`);
    return table(["Segment", ...times, ...(sure ? ["Confidence"] : []), "Look"], rows, 30);
  }

  function drawDetails(recording) {
    const marks = view.marks?.(recording) ?? [];
    byId("chosen-name").textContent = recording.name;
    byId("details").replaceChildren(
      element("ol", marks.map(({ start, stop, text }) =>
        element("li", `${start === stop ? `At ${rounded(start)}` : `${rounded(start)} to ${rounded(stop)}`} ${view.unit}: ${text}`))),
      segmentTable(recording));
  }

  function draw() {
    const chosen = view.recordings.find((recording) => recording.name === address.get("recording"));
    const { recording: other, caption } = (chosen && view.beside?.(chosen)) ?? {};
    byId("browse").hidden = Boolean(chosen);
    byId("chosen").hidden = byId("details").hidden = !chosen;
    byId("sort").value = Object.hasOwn(view.sorts, address.get("sort")) ? address.get("sort") : "name";
    drawBars(chosen ? [chosen, other].filter(Boolean) : currentPage(), chosen, caption);
    // Drawing the table again would take the keyboard's focus out of it.
    if (chosen && chosen !== chosenBefore) drawDetails(chosen);
    chosenBefore = chosen;
  }

  for (const id of ["search", "sort"]) address.bind(byId(id), { page: "" });
  for (const id of ["stretch", "zoom"]) address.bind(byId(id));
  byId("all-recordings").onclick = () => {
    address.go({ recording: "", zoom: "" });
    byId("search").focus();
  };
  addEventListener("load", () => {
    address.listen(draw); // after the page's own listeners, which may change the view
    if (chosenBefore) showChosen();
  });

  return {
    link,
    show(next) {
      [view, chosenBefore] = [next, undefined];
      byId("sort").replaceChildren(...["name", ...Object.keys(view.sorts)].map((title) => element("option", title)));
      draw();
    },
  };
})();
