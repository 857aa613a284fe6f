// The printed lines, warnings and faults. Only those around the current step are in the document.

import { byId, count, fill, inputById, row } from "#dom";
import { countBelow } from "#tape";
/** @import { Session } from "#session" */

/** How many lines are shown on each side. */
const REACH = 60;

/** @param {Session} session */
export function startOutput(session) {
  const all = session.tape.lines;
  const problems = all.filter(({ kind }) => kind === "warning" || kind === "fault");
  const [everything, onlyProblems] = [all, problems].map((lines) => ({ lines, records: lines.map(({ at }) => at) }));
  const filter = inputById("only-problems");
  const chosen = () => (filter.checked ? onlyProblems : everything);
  byId("problem-count").textContent = count(problems.length);

  /** @param {number} middle */
  const drawAround = (middle) => {
    const { lines } = chosen();
    const [first, end] = [Math.max(0, middle - REACH), Math.min(lines.length, middle + REACH)];
    const now = session.step;
    const rows = lines.slice(first, end).map(({ kind, text, frame, step, at }) => {
      // A node may print after the calls that it makes, whose steps come later than its own.
      const current = step === now.index;
      const classes = { [kind]: true, current, stale: !current && at > now.at };
      return row(String(frame.number), text, classes, () => session.goToOwn(session.tape.steps[step]));
    });
    const focus = rows[Math.max(0, middle - first - 1)];
    if (first > 0) rows.unshift(row("…", `${count(first)} earlier`, { more: true }, () => drawAround(first)));
    if (end < lines.length)
      rows.push(row("…", `${count(lines.length - end)} later`, { more: true }, () => drawAround(end)));
    fill("lines", rows);
    focus?.scrollIntoView({ block: "nearest" });
  };
  /** Around the step's own last line, if it has one. */
  const draw = () => {
    const { lines, records } = chosen();
    const { at, end, index } = session.step;
    const first = countBelow(records, at);
    const own = lines.slice(first, countBelow(records, end)).findLastIndex(({ step }) => step === index);
    drawAround(first + own + 1);
  };

  let drawn = -1;
  filter.addEventListener("change", draw);
  session.onChange(() => {
    if (drawn !== session.step.index) draw();
    drawn = session.step.index;
  });
}
