// The comparison of groups, with the strongest evidence first.
function describeMeasure({ measure, step, to_step: target }, steps) {
  if (measure === "length") return "Time in all steps";
  if (measure === "transitions") return [named(steps[step]), " → ", named(steps[target])];
  return [measure === "time" ? "Time in " : "Visits to ", named(steps[step])];
}

function showGroups({ groups, steps, recordings }) {
  byId("grouped").hidden = !groups;
  if (!groups) return;
  const units = groups.bySubject ? "subjects" : "recordings";
  const sizes = d3.rollups(recordings.filter(({ group }) => group), (found) => found.length, ({ group }) => group);
  const rows = groups.rows.map((cells) => Object.fromEntries(d3.zip(groups.columns, cells))).map((row) => {
    const unit = row.unit === "count" ? "" : ` ${row.unit}`, p = row.p_adjusted < 0.001 ? "< 0.001" : row.p_adjusted.toFixed(3);
    return [
      [describeMeasure(row, steps), row.few_subjects && quiet(`held by few ${units}`)],
      `${row.group_a}: ${brief(row.mean_a)}${unit} (n = ${row.n_a})`, `${row.group_b}: ${brief(row.mean_b)}${unit} (n = ${row.n_b})`,
      `${brief(row.difference)}${unit} (${brief(row.ci_low)} to ${brief(row.ci_high)})${row.paired ? ", paired" : ""}`,
      row.effect_size?.toFixed(2) ?? "–", row.significant ? element("b", `${p}, differs`) : p,
    ];
  });
  byId("groups").replaceChildren(element("div", [
    element("p", [
      element("b", groups.significant ? `${groups.significant} of ${groups.tests} comparisons show a difference.` : `None of the ${groups.tests} comparisons shows a difference.`),
      ` Recordings by group: ${sizes.map(([group, size]) => `${group} ${size}`).join(", ")}.`]),
    groups.warnings.map((text) => element("p", text, { className: "warning" })),
    rows.length > 0 && [
      quiet([`Each of the ${units} counts once. The p-value comes from shuffling the groups, and is corrected for all comparisons; `,
        "the interval is not. The effect size, Hedges' g, is the difference in standard deviations.",
        rows.length < groups.tests && ` Here are the ${rows.length} strongest; groups.csv has all.`]),
      table(["Measure", "Mean of one group", "Mean of the other", "Difference (95% interval)", "Effect size", "Corrected p"], rows,
        Math.min(20, Math.max(8, groups.significant))),
    ],
  ]));
}
