// Small charts, and the frame that every drawing gets.
function drawing(width, height, label) {
  return d3.create("svg").attr("viewBox", [0, 0, width, height]).attr("width", width)
    .attr("font-family", "sans-serif").attr("font-size", 12).attr("role", "img").attr("aria-label", label);
}

// A page inside another, as in MLflow, may not download and is not told so; there the link is left out.
function figure(svg, file, caption = []) {
  const onclick = ({ target }) => {
    const text = new XMLSerializer().serializeToString(svg.node());
    target.href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  };
  const save = window.top === window && element("a", "Save as SVG", { href: "#", download: `${file}.svg`, onclick, className: "on-screen" });
  return element("figure", [svg.node(), element("figcaption", [caption, " ", save], { className: "quiet" })]);
}

// Each series has `points` as [x, y], a `colour`, and perhaps a d3 `curve`.
function lineChart(series, xTitle, yTitle) {
  const [width, height, left, bottom] = [Math.min(520, innerWidth - 30), 220, 52, 38];
  const points = series.flatMap((one) => one.points);
  const x = d3.scaleLinear(d3.extent(points, (point) => point[0]), [left, width - 14]);
  const y = d3.scaleLinear(d3.extent(points, (point) => point[1]), [height - bottom, 8]).nice();
  const whole = points.every((point) => Number.isInteger(point[0]));
  const svg = drawing(width, height, `${yTitle} by ${xTitle}`);
  svg.append("g").attr("transform", `translate(0,${height - bottom})`)
    .call(d3.axisBottom(x).tickValues(x.ticks(7).filter((tick) => !whole || Number.isInteger(tick))).tickFormat(brief));
  svg.append("g").attr("transform", `translate(${left},0)`).call(d3.axisLeft(y).ticks(5));
  svg.append("text").text(xTitle).attr("x", (left + width) / 2).attr("y", height - 4).attr("text-anchor", "middle");
  svg.append("text").text(yTitle).attr("transform", `translate(11,${(height - bottom) / 2}) rotate(-90)`).attr("text-anchor", "middle");
  for (const { points, colour = "#1c2128", curve = d3.curveLinear } of series) {
    svg.append("path").attr("d", d3.line((point) => x(point[0]), (point) => y(point[1])).curve(curve)(points))
      .attr("fill", "none").attr("stroke", colour).attr("stroke-width", 2).attr("stroke-linecap", "round");
  }
  return svg;
}

// For a table's cell: stretches as [from, to, thickness, colour], on a scale to shares of its width.
function rangeBar(scale, stretches) {
  return element("div", stretches.map(([from, to, thickness, background]) =>
    element("span", [], { style: { ...spanStyle(scale, from, to), height: `${thickness}px`, background } })), { className: "range" });
}
