// A searchable, sortable timeline. Only one page is drawn, so thousands of recordings stay quick.
//
// `view` has `recordings` (each with a name, a rate and a number of frames), `unit`, `sorts`
// (a key function by title), `lanes(recording)`, and perhaps `onClick(recording, frame)`.
// A lane has `segments`, the `kinds` that their
// values index, a `height`, and perhaps a `title`, a `confidence` per segment, and `quiet`.
const timeline = (() => {
  const PAGE = 12, GAP = 0.55;
  let view, page = 0;

  function matches(recording, query) {
    const { segments, kinds } = view.lanes(recording)[0];
    const names = [recording.name, ...new Set(segments.values.map((value) => kinds[value]?.name ?? ""))];
    return names.some((name) => name.toLowerCase().includes(query));
  }

  function addLane(traces, recording, lane, y) {
    const scale = byId("stretch").checked ? 100 / recording.frames : 1 / recording.rate;
    const time = (frames) => rounded(frames / recording.rate);
    for (const { index, start, stop, value } of pieces(lane.segments)) {
      const kind = lane.kinds[value], key = `${kind.style} ${kind.name}`;
      if (!traces.has(key)) {
        traces.set(key, { type: "bar", orientation: "h", name: plain(kind.name), showlegend: !lane.quiet,
          legendrank: kind.order ?? value, marker: fill(kind.style), opacity: kind.opacity,
          hoverinfo: "text", base: [], x: [], y: [], width: [], hovertext: [], customdata: [] });
      }
      const trace = traces.get(key);
      trace.base.push(start * scale);
      trace.x.push((stop - start) * scale);
      trace.y.push(y);
      trace.customdata.push([recording.name, start]);
      trace.width.push(lane.height - 0.06);
      trace.hovertext.push([
        `<b>${plain(kind.name)}</b>${lane.title ? ` (${lane.title})` : ""}`,
        plain(recording.name),
        `${time(start)} to ${time(stop)} ${view.unit}`,
        `duration ${time(stop - start)} ${view.unit}`,
        ...(lane.confidence ? [`confidence ${lane.confidence[index].toFixed(2)}`] : []),
      ].join("<br>"));
    }
  }

  function draw() {
    const query = byId("search").value.trim().toLowerCase(), key = view.sorts[byId("sort").value];
    const found = view.recordings.filter((recording) => !query || matches(recording, query));
    if (key) found.sort((a, b) => key(a) - key(b));
    const shown = found.slice(page * PAGE, (page + 1) * PAGE);
    byId("page").textContent = found.length
      ? `${page * PAGE + 1}–${page * PAGE + shown.length} of ${found.length}` : "no match";
    byId("previous").disabled = page === 0;
    byId("next").disabled = (page + 1) * PAGE >= found.length;

    const traces = new Map(), tickvals = [], ticktext = [];
    let y = 0;
    for (const recording of shown) {
      view.lanes(recording).forEach((lane, index) => {
        if (!lane.quiet) {
          tickvals.push(y + lane.height / 2);
          ticktext.push(index ? `<i>${lane.title}</i>` : plain(recording.name));
        }
        addLane(traces, recording, lane, y + lane.height / 2);
        y += lane.height;
      });
      y += GAP;
    }
    const title = byId("stretch").checked ? "percent of the recording" : `time (${view.unit})`;
    const legendRows = Math.ceil([...traces.values()].filter((trace) => trace.showlegend).length / 5);
    plot("timeline", [...traces.values()], {
      height: 90 + 20 * legendRows + 17 * y, barmode: "overlay", hovermode: "closest", showlegend: true,
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      xaxis: { title: { text: title }, rangemode: "tozero", zeroline: false },
      yaxis: { tickvals, ticktext, range: [y, -0.2], automargin: true, fixedrange: true,
        showgrid: false, zeroline: false, ticklabelstandoff: 6 },
    });
    byId("timeline").removeAllListeners("plotly_click");
    byId("timeline").on("plotly_click", ({ points: [{ customdata: [name, start] }] }) =>
      view.onClick?.(shown.find((recording) => recording.name === name), start));
  }

  const turnTo = (number) => { page = number; draw(); };
  for (const id of ["search", "sort", "stretch"]) byId(id).oninput = () => turnTo(0);
  byId("previous").onclick = () => turnTo(page - 1);
  byId("next").onclick = () => turnTo(page + 1);

  return {
    show(next) {
      view = next;
      byId("search").value = "";
      byId("sort").replaceChildren(...["name", ...Object.keys(view.sorts)].map((title) => element("option", title)));
      turnTo(0);
    },
    link(name) {
      const onclick = () => {
        byId("search").value = name;
        turnTo(0);
        byId("search").scrollIntoView({ block: "center" });
      };
      return element("button", name, { className: "link", onclick });
    },
  };
})();
