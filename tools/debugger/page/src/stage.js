// Shows the open graph under its breadcrumb, and takes clicks on its nodes.

import { Camera } from "#camera";
import { byId, element, fill, remark } from "#dom";
import { Marks } from "#marks";
/** @import { Pose } from "#camera" */
/** @import { Session } from "#session" */
/** @import { Sheet } from "#sheet" */

/** Of a deep recursion, the breadcrumb shows only the end. */
const MOST_CRUMBS = 6;

export class Stage {
  camera = new Camera(byId("port"), byId("plane"));
  /** How each graph was left. @type {Map<Sheet, Pose>} */
  #poses = new Map();
  /** @type {Marks | undefined} */
  #marks;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    const { port } = this.camera;
    port.addEventListener("click", (click) => this.camera.hasDragged || session.select(nodeAt(click)));
    port.addEventListener("dblclick", (click) => session.openNode(nodeAt(click)));
    port.addEventListener("contextmenu", (click) => {
      if (nodeAt(click) === undefined || !document.body.classList.contains("has-run")) return;
      click.preventDefault();
      session.toggleBreakpoint(session.level.graph, nodeAt(click));
    });
    session.onChange((node) => this.#draw(node));
  }

  fit() {
    if (this.session.sheet) this.camera.fit(this.session.sheet.box);
  }

  /** @param {string} [node] */
  #draw(node) {
    const { sheet } = this.session;
    if (!sheet || sheet !== this.#marks?.sheet) this.#mount(sheet);
    const box = sheet?.nodes.get(node ?? "")?.box;
    if (sheet && box) this.camera.reveal(box, sheet.box);
    this.#marks?.draw();
    this.#drawCrumbs();
  }

  /** @param {Sheet | undefined} sheet */
  #mount(sheet) {
    const { camera } = this;
    if (this.#marks) this.#poses.set(this.#marks.sheet, camera.pose);
    camera.plane.querySelector(".lit")?.classList.remove("lit");
    this.#marks = sheet && new Marks(this.session, sheet);
    camera.set({ x: 0, y: 0, scale: 1 });
    if (!sheet || !this.#marks) return camera.plane.replaceChildren(remark("There is no picture of this graph."));
    camera.plane.replaceChildren(sheet.paper, this.#marks.layer);
    sheet.measure();
    const pose = this.#poses.get(sheet);
    if (pose) camera.set(pose);
    else this.fit();
  }

  #drawCrumbs() {
    const { trail } = this.session;
    const first = Math.max(0, trail.length - MOST_CRUMBS);
    const crumbs = trail.slice(first).map(({ graph }, index) => {
      const crumb = element("button", "", graph);
      crumb.addEventListener("click", () => this.session.backTo(first + index));
      return crumb;
    });
    fill("crumbs", first > 0 ? [element("span", "", "…"), ...crumbs] : crumbs);
  }
}

/** @param {Event} event */
function nodeAt({ target }) {
  return (target instanceof Element && target.closest("g.node")?.getAttribute("data-node")) || undefined;
}
