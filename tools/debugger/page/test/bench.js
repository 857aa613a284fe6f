// Times the page with a full recording and with a graph of 1,000 nodes.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Browser } from "./browser.js";
/** @import { Tab } from "./browser.js" */

/**
 * Does something in each of 120 animation frames, and prints how long they took. A screen's own pace is 16.7 ms.
 * @param {Tab} tab
 * @param {"step" | "scrub" | "pan"} what
 */
async function time(tab, what) {
  const lengths = await tab.page.evaluate(async (what) => {
    const slider = /** @type {HTMLInputElement} */ (document.getElementById("frame"));
    if (what === "pan") document.getElementById("port")?.dispatchEvent(new PointerEvent("pointerdown"));
    const actions = {
      step: () => dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" })),
      pan: (/** @type {number} */ round) => dispatchEvent(new PointerEvent("pointermove", { clientX: -20 * round })),
      scrub: (/** @type {number} */ round) => {
        slider.valueAsNumber = (round * 7919) % Number(slider.max);
        slider.dispatchEvent(new Event("input"));
      },
    };
    const lengths = [];
    for (let round = 0; round < 120; round++) {
      const start = performance.now();
      actions[what](round);
      await new Promise(requestAnimationFrame);
      lengths.push(performance.now() - start);
    }
    dispatchEvent(new PointerEvent("pointerup"));
    return lengths.sort((a, b) => a - b);
  }, what);
  console.log(`  ${what}: median ${lengths[60].toFixed(1)} ms, 95th percentile ${lengths[114].toFixed(1)} ms`);
}

/**
 * @param {string} name
 * @param {string} graph
 * @param {string} flags
 */
async function open(name, graph, flags) {
  const tab = await browser.open(graph, `run in.ron --record out.html ${flags}`);
  const loaded = await tab.page.evaluate(() => performance.getEntriesByType("navigation")[0].duration);
  console.log(`${name}: opens in ${Math.round(loaded)} ms; ${await tab.texts("#step-now")} ${await tab.texts("#cut")}`);
  return tab;
}

/** Forty events, each with a chain of 24 nodes. */
function largeGraph() {
  const nodes = Array.from({ length: 1000 }, (_, index) => {
    const then = index % 25 < 24 ? `then: "n${index + 1}"` : "";
    const event = index === 0 ? "Event Tick" : `CustomEvent E${index}`;
    const kind =
      index % 25 === 0
        ? `"${event}"`
        : index % 25 === 24 && index < 999
          ? `"E${index + 1}"`
          : `"Increment", wires: {"Value": "Count"}`;
    return `"n${index}": (node: ${kind}, ${then})`;
  });
  return `(version: 1, blueprints: {"Main": (variables: ["Count: Int"], graph: {${nodes.join(",\n")}})})`;
}

const browser = new Browser();
const demo = new URL("../../../../graphs/demos/waves.ron", import.meta.url);
const table = JSON.stringify(fileURLToPath(new URL("waves.csv", demo)));
const waves = readFileSync(demo, "utf8").replace('"waves.csv"', table);
const full = await open("A full recording", waves, "--fps 5000");
await time(full, "step");
await time(full, "scrub");
await full.close();

const large = await open("1,000 nodes", largeGraph(), "--frames 3");
await large.press("Shift+ArrowRight");
await time(large, "step");
await time(large, "pan");
await large.press("f");
await time(large, "pan");
await large.close();
await browser.close();
