// How the model was trained: its fine codes, its loss, and its choice of the number of steps.
const BACKGROUND = { name: "background", colour: "#bbbbbb" }; // which a run with examples may learn

// A fine code is a shade of its step's colour.
function codeKinds({ steps, history }) {
  const siblings = new Map();
  return (history?.hierarchy ?? []).map((ancestors, code) => {
    const step = steps[ancestors.at(-1)] ?? BACKGROUND, earlier = siblings.get(step) ?? 0;
    siblings.set(step, earlier + 1);
    const colour = d3.interpolateRgb(step.colour, "white")([0.2, 0.65, 0.42][earlier % 3]);
    return { name: `code ${code} of ${step.name}`, code, step, colour, frames: history.code_frames[code] };
  });
}

function codeTable(activity) {
  const codes = codeKinds(activity), all = d3.sum(codes, ({ frames }) => frames);
  const byStep = d3.groups(codes, ({ step }) => step.name), most = d3.max(byStep, ([, own]) => d3.sum(own, ({ frames }) => frames));
  const share = (frames) => `${((100 * frames) / all).toFixed(1)}%`;
  return table(["Step", "Share", "Codes"], byStep.map(([, own]) => [
    named(own[0].step), share(d3.sum(own, ({ frames }) => frames)),
    element("div", own.map(({ name, code, colour, frames }) => element("span", code, {
      title: `${name}: ${share(frames)}`, style: { width: percent(frames / most), background: colour, color: inkOn(colour) },
    })), { className: "codes" }),
  ]));
}

function showModel(activity) {
  byId("trained").hidden = !activity.history;
  if (!activity.history) return;
  const { losses, step_curve: curve, steps } = activity.history, tried = Object.entries(curve).map(([count, score]) => [Number(count), score]);
  byId("tree").replaceChildren(codeTable(activity));
  byId("training").replaceChildren(element("div", [
    losses.length > 1 && element("div", [element("h3", "Loss in training"),
      figure(lineChart([{ points: losses.map((loss, epoch) => [epoch + 1, loss]) }], "epoch", "loss"), "loss")], { id: "loss" }),
    tried.length > 0 && element("div", [element("h3", "Choice of the number of steps"),
      figure(lineChart([{ points: tried }], "number of steps", "score"), "steps", `Chosen: ${steps}.`)], { id: "step-curve" }),
  ]));
}
