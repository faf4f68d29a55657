// One lane of a timeline: a row of coloured segments, any marks above it, and what the pointer finds there.
const REACH = 4; // pixels either side of the pointer, so that it cannot skip a short segment

function describePiece({ start, stop, index }, lane, unit) {
  const confidence = lane.confidence?.[index];
  return [
    `${rounded(start)} to ${rounded(stop)} ${unit}`,
    `duration ${rounded(stop - start)} ${unit}`,
    confidence !== undefined && `confidence ${confidence.toFixed(2)}`,
  ];
}

function showTip(event, lines) {
  const tip = byId("tip");
  tip.hidden = !lines;
  if (!lines) return;
  tip.replaceChildren(...lines.filter(Boolean).map((line) => element("div", line)));
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, document.documentElement.clientWidth - tip.offsetWidth - 4))}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
}

// `scale` turns a time into a share of the lane's width.
const spanStyle = (scale, start, stop) => ({ left: percent(scale(start)), width: percent(scale(stop) - scale(start)) });

function drawMarks(marks, scale) {
  return element("div", marks.map(({ start, stop, text }, index) => element("span", element("b", index + 1), {
    className: "mark", style: spanStyle(scale, start, stop),
    onpointermove: (event) => showTip(event, [text]), onpointerleave: (event) => showTip(event),
  })), { className: "marks" });
}

function drawLane(recording, lane, scale, { unit, onClick }) {
  // Short segments are drawn last, and found first.
  const all = d3.sort(pieces(lane.segments), (piece) => piece.start - piece.stop);
  const node = element("div", all.map(({ start, stop, value, index }) => {
    const { name, colour } = lane.kinds[value];
    const style = { ...spanStyle(scale, start, stop), background: colour, color: inkOn(colour) };
    return element("span", !lane.thin && element("span", lane.texts?.[index] ?? name), { className: "segment", style });
  }), { className: `lane${lane.thin ? " thin" : ""}`, ariaHidden: "true" });

  function pieceAt({ clientX }) {
    const { left, width } = node.getBoundingClientRect(), x = clientX - left;
    return all.findLast(({ start, stop }) => {
      const [from, to] = [scale(start) * width, scale(stop) * width], reach = to - from < 2 * REACH ? REACH : 0;
      return from - reach <= x && x < to + reach;
    });
  }

  node.onpointermove = node.onpointerdown = (event) => {
    const piece = pieceAt(event);
    showTip(event, piece && [[named(lane.kinds[piece.value]), lane.title && ` (${lane.title})`], recording.name,
      ...describePiece(piece, lane, unit)]);
  };
  node.onpointerleave = (event) => event.pointerType === "touch" || showTip(event);
  node.onclick = (event) => pieceAt(event) && onClick?.(recording, pieceAt(event), lane);
  return node;
}

addEventListener("scroll", () => showTip(), true);
