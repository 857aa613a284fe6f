// Finds nodes in every graph, by their ids and by any text on them.

import { byId, fill, firstRows, inputById, row } from "#dom";
/** @import { Session } from "#session" */

const MOST_RESULTS = 100;

/** @typedef {{graph: string, id: string, text: string}} Match */

/** @param {Session} session */
export function startSearch(session) {
  const input = inputById("search");
  /** @type {Match[]} */
  let matches = [];
  let current = -1;

  const draw = () => {
    byId("results").hidden = input.value.trim() === "";
    const rows = firstRows(matches, MOST_RESULTS, ({ graph, id, text }, index) =>
      row(`${graph} › ${id}`, text, { current: index === current }, () => show(index)),
    );
    fill("result-list", rows, "Nothing matches");
    rows[current]?.scrollIntoView({ block: "nearest" });
  };
  /** @param {number} index */
  const show = (index) => {
    current = (index + matches.length) % matches.length;
    session.open(matches[current].graph, matches[current].id);
    draw();
  };
  const update = () => {
    [matches, current] = [find(session, input.value.trim().toLowerCase()), -1];
    draw();
  };

  input.addEventListener("input", update);
  input.addEventListener("keydown", ({ key, shiftKey }) => {
    if (key === "Enter" && matches.length > 0) show(shiftKey ? Math.max(current, 0) - 1 : current + 1);
    if (key !== "Escape") return;
    input.value = "";
    input.blur();
    update();
  });
}

/**
 * @param {Session} session
 * @param {string} wanted In lower case.
 */
function find({ sheets }, wanted) {
  /** @type {Match[]} */
  const matches = [];
  for (const [graph, sheet] of wanted === "" ? [] : sheets) {
    for (const { id, words } of sheet.nodes.values()) {
      const text = [id, ...words].find((word) => word.toLowerCase().includes(wanted));
      if (text !== undefined) matches.push({ graph, id, text: text === id ? (words[0] ?? "") : text });
    }
  }
  return matches;
}
