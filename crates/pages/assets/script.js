// Every page works without this script. It adds the theme switch, pan and zoom, and updates in place.
"use strict";

const root = document.documentElement;
/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) => [.../** @type {NodeListOf<HTMLElement>} */ (within.querySelectorAll(selector))];
/** For what every page has. @type {(selector: string, within?: ParentNode) => HTMLElement} */
const one = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));
/** @type {(event: Event, selector: string) => HTMLElement | null} */
const around = ({ target }, selector) => (target instanceof Element ? target.closest(selector) : null);
/** @param {ParentNode} within */
const inputs = (within) => [...within.querySelectorAll("input")];
root.classList.add("scripted");

// Theme.

try {
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
} catch {
  // Storage is forbidden, so the system's theme holds.
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  try {
    localStorage.theme = root.dataset.theme;
  } catch {
    // The choice then lasts for one page.
  }
}

// Graphs. Panning is plain scrolling, and zooming sets the drawing's size.

const READABLE = 0.78;
/** @param {HTMLElement} viewport */
const drawing = (viewport) => /** @type {SVGSVGElement} */ (viewport.firstElementChild);
/** @param {HTMLElement} viewport */
const naturalSize = (viewport) => drawing(viewport).viewBox.baseVal;
/** @param {HTMLElement} viewport */
const scaleOf = (viewport) => Number(drawing(viewport).getAttribute("width")) / naturalSize(viewport).width;
/** @param {HTMLElement} viewport */
const mapOf = (viewport) => /** @type {HTMLElement} */ (viewport.nextElementSibling);
/** @param {HTMLElement} viewport */
const widthWithoutMap = (viewport) => viewport.offsetWidth + mapOf(viewport).offsetWidth;
/** @param {HTMLElement} viewport */
const scaleToFitWidth = (viewport) => Math.min(1, (widthWithoutMap(viewport) - 18) / naturalSize(viewport).width);
/** @param {HTMLElement} viewport */
const scaleToFit = (viewport) => Math.min(scaleToFitWidth(viewport), (viewport.offsetHeight - 18) / naturalSize(viewport).height);

/** @param {HTMLElement} viewport @param {number} scale */
function setScale(viewport, scale) {
  drawing(viewport).setAttribute("width", String(naturalSize(viewport).width * scale));
  drawing(viewport).setAttribute("height", String(naturalSize(viewport).height * scale));
  updateMap(viewport);
}

// A graph that is both too wide and too tall gets a map beside it: its boxes, and the part in sight.
/** @param {HTMLElement} viewport */
function updateMap(viewport) {
  const [map, graph, scale] = [mapOf(viewport), drawing(viewport), scaleOf(viewport)];
  const { width, height } = naturalSize(viewport);
  map.hidden = width * scale <= widthWithoutMap(viewport) || height * scale <= viewport.offsetHeight;
  if (map.hidden) return;
  if (!map.firstElementChild) {
    map.innerHTML = `<svg class="graph" viewBox="0 0 ${width} ${height}"><rect class="seen"/></svg>`;
    const frame = one(".seen", map);
    for (const box of graph.querySelectorAll("g > rect")) {
      const card = document.createElementNS(graph.namespaceURI, "g");
      card.setAttribute("class", box.parentElement?.getAttribute("class") ?? "");
      card.append(box.cloneNode());
      frame.before(card);
    }
  }
  const seen = { x: viewport.scrollLeft, y: viewport.scrollTop, width: viewport.clientWidth, height: viewport.clientHeight };
  for (const [name, pixels] of Object.entries(seen)) one(".seen", map).setAttribute(name, String(pixels / scale));
}

addEventListener("scroll", (event) => {
  const viewport = around(event, ".viewport");
  if (viewport) updateMap(viewport);
}, { capture: true });

addEventListener("pointerdown", (down) => {
  const map = around(down, ".map > svg");
  if (!(map instanceof SVGSVGElement) || down.button !== 0) return;
  const viewport = /** @type {HTMLElement} */ (map.parentElement?.previousElementSibling);
  /** @param {PointerEvent} pointer */
  const centreOn = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(map.getScreenCTM()?.inverse());
    viewport.scrollTo(x * scaleOf(viewport) - viewport.clientWidth / 2, y * scaleOf(viewport) - viewport.clientHeight / 2);
  };
  centreOn(down);
  map.setPointerCapture(down.pointerId);
  map.onpointermove = centreOn;
  map.onlostpointercapture = () => (map.onpointermove = null);
});

/** @param {HTMLElement} viewport @param {number} factor @param {number} [x] @param {number} [y] */
function zoom(viewport, factor, x, y) {
  const frame = viewport.getBoundingClientRect();
  x ??= frame.left + frame.width / 2;
  y ??= frame.top + frame.height / 2;
  // Zooming out must not pull the rest of the page up from under the pointer.
  viewport.style.minHeight = `${frame.height}px`;
  const before = drawing(viewport).getBoundingClientRect();
  setScale(viewport, Math.min(3, Math.max(0.01, scaleOf(viewport) * factor)));
  const after = drawing(viewport).getBoundingClientRect();
  viewport.scrollLeft += after.left + ((x - before.left) * after.width) / before.width - x;
  viewport.scrollTop += after.top + ((y - before.top) * after.height) / before.height - y;
}

/** @param {HTMLElement} viewport @param {string | undefined} id */
function reveal(viewport, id) {
  const target = id && document.getElementById(id);
  if (!target || !viewport.contains(target)) return;
  const [frame, box] = [viewport.getBoundingClientRect(), target.getBoundingClientRect()];
  if (box.left < frame.left || box.right > frame.right) {
    viewport.scrollLeft += box.left - frame.left - Math.max(0, frame.width - box.width) / 2;
  }
  if (box.top < frame.top || box.top + 80 > frame.bottom) viewport.scrollTop += box.top - frame.top - frame.height / 3;
}

// A graph opens whole if it is then large enough to read. Otherwise it opens readable, and scrolls.
/** @param {HTMLElement} viewport */
function openGraph(viewport) {
  const whole = scaleToFit(viewport);
  setScale(viewport, whole >= READABLE ? whole : Math.max(READABLE, scaleToFitWidth(viewport)));
  reveal(viewport, viewport.dataset.focus);
  reveal(viewport, location.hash.slice(1));
}

/** @type {Record<string, (viewport: HTMLElement) => unknown>} */
const graphActions = {
  "zoom-in": (viewport) => zoom(viewport, 1.25),
  "zoom-out": (viewport) => zoom(viewport, 0.8),
  fit: (viewport) => zoom(viewport, scaleToFit(viewport) / scaleOf(viewport)),
  expand: (viewport) => (document.fullscreenElement ? document.exitFullscreen() : viewport.parentElement?.requestFullscreen()),
};

addEventListener("pointerdown", (down) => {
  const viewport = around(down, ".viewport > svg")?.parentElement;
  if (!viewport || down.button !== 0 || down.pointerType === "touch" || around(down, "a")) return;
  const [left, top] = [viewport.scrollLeft + down.clientX, viewport.scrollTop + down.clientY];
  viewport.setPointerCapture(down.pointerId);
  viewport.onpointermove = (move) => viewport.scrollTo(left - move.clientX, top - move.clientY);
  viewport.onlostpointercapture = () => (viewport.onpointermove = null);
});

addEventListener("wheel", (event) => {
  const viewport = around(event, ".viewport");
  if (!viewport || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  zoom(viewport, Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 120), event.clientX, event.clientY);
}, { passive: false });

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || around(event, "input, textarea, select")) return;
  const viewport = around(event, ".viewport");
  const action = { "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit" }[event.key];
  const [search] = all("input[type=search]");
  if (viewport && action) {
    graphActions[action](viewport);
  } else if (event.key === "/" && search) {
    event.preventDefault();
    search.focus();
  }
});

// Updates in place. Only the parts that changed are replaced, and the reader keeps their place.

/** @param {Document} page */
const parts = (page) => all(".top, main > *", page);
/** @type {WeakMap<Element, string | undefined>} */
const asServed = new WeakMap();
let shownAddress = location.pathname + location.search;
let latestRequest = 0;

/** @param {HTMLElement} old @param {HTMLElement} fresh */
function replacePart(old, fresh) {
  /** @param {string} selector */
  const pairs = (selector) => {
    const after = all(selector, fresh);
    return all(selector, old).map((before, index) => [before, after[index]]).filter(([, after]) => after);
  };
  const opened = new Set(all("details[open] > summary", old).map((summary) => summary.textContent));
  for (const details of fresh.querySelectorAll("details")) details.open ||= opened.has(one("summary", details).textContent);
  const graphs = pairs(".viewport").map(([before, after]) => ({ viewport: after, scale: scaleOf(before), height: before.style.minHeight }));
  const scrolls = pairs(".viewport, .scroll, .timeline, pre").map(([before, after]) => ({ element: after, left: before.scrollLeft, top: before.scrollTop }));
  const focused = pairs("a, button, input, summary, [tabindex]").find(([before]) => before === document.activeElement)?.[1];
  if (old === document.fullscreenElement) {
    old.replaceChildren(...fresh.childNodes);
    asServed.set(old, asServed.get(fresh));
  } else {
    old.replaceWith(fresh);
  }
  for (const { viewport, scale, height } of graphs) {
    setScale(viewport, scale);
    viewport.style.minHeight = height;
  }
  for (const { element, left, top } of scrolls) element.scrollTo(left, top);
  focused?.focus({ preventScroll: true });
  if (focused instanceof HTMLInputElement && focused.type === "search") focused.selectionStart = focused.value.length;
}

/** @param {Document} page */
function show(page) {
  const main = one("main");
  const [olds, freshes] = [parts(document), parts(page)];
  // A part is known by its id, or else by its class and how many like it come before.
  /** @param {Element} part */
  const kind = (part) => part.id || part.className;
  const anchor = olds.find((old) => old.id && old.getBoundingClientRect().bottom > 0);
  const [scrolled, anchorTop] = [scrollY, anchor?.getBoundingClientRect().top ?? NaN];
  /** @type {HTMLElement | null} */
  let previous = null;
  for (const fresh of freshes) {
    asServed.set(fresh, fresh.outerHTML);
    const index = olds.findIndex((old) => kind(old) === kind(fresh));
    const [old] = index < 0 ? [] : olds.splice(index, 1);
    if (!old) {
      if (previous && main.contains(previous)) previous.after(fresh);
      else main.prepend(fresh);
      all(".viewport", fresh).forEach(openGraph);
    } else if (asServed.get(old) !== asServed.get(fresh)) {
      replacePart(old, fresh);
    }
    previous = fresh.isConnected ? fresh : old;
  }
  olds.forEach((old) => old.remove());
  // What was being read stays where it was, even if what is above it has changed in height.
  const moved = (document.getElementById(anchor?.id ?? "")?.getBoundingClientRect().top ?? NaN) - anchorTop;
  scrollTo(scrollX, scrolled > 0 && Number.isFinite(moved) ? scrollY + moved : scrolled);
  document.title = page.title;
  main.dataset.refresh = one("main", page).dataset.refresh;
}

/** Gives null if another request was made in the meantime. @param {string} address */
async function fetchPage(address) {
  const request = ++latestRequest;
  const response = await fetch(address);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.querySelector("main")) throw new Error("not one of our pages");
  return request === latestRequest ? page : null;
}

let visits = 0;

/** @param {string} address @param {boolean} remember */
async function visit(address, remember) {
  visits++;
  try {
    const page = await fetchPage(address);
    if (!page) return;
    if (remember) history.pushState(null, "", address);
    shownAddress = location.pathname + location.search;
    show(page);
    for (const viewport of all(".viewport")) reveal(viewport, location.hash.slice(1));
    const table = document.getElementById(location.hash.slice(1));
    if (table?.matches(".panel") && table.getBoundingClientRect().top < 0) table.scrollIntoView();
  } catch {
    location.assign(address);
  } finally {
    visits--;
  }
}

const isTyping = () => inputs(document).some((input) => input.value !== input.defaultValue && input.type !== "checkbox");
const isBusy = () => visits > 0 || isTyping() || getSelection()?.isCollapsed === false || document.querySelector("main :active, select:focus");

async function refresh() {
  const period = () => Number(one("main").dataset.refresh);
  if (period() && !document.hidden && !isBusy()) {
    // A server that is restarting is simply asked again.
    const page = await fetchPage(location.href).catch(() => null);
    // An application's page is worth more than a passing error, or than news that it is being read again.
    const [was, is] = [document, page].map((page) => page?.querySelector(".tabs"));
    if (page && (is || !was) && !isBusy()) {
      show(page);
      if (is && !was) document.getElementById(location.hash.slice(1))?.scrollIntoView();
    }
  }
  setTimeout(refresh, period() || 2000);
}

addEventListener("click", (event) => {
  const action = around(event, "[data-do]")?.dataset.do;
  if (action === "theme") return switchTheme();
  const panel = around(event, ".panel");
  if (action && panel) return graphActions[action](one(".viewport", panel));

  // A link from inside a panel to another view of the same thing is followed in place.
  const link = around(event, ".panel a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const [from, to] = [new URL(location.href), new URL(link.getAttribute("href") ?? "", location.href)];
  const sameThing = ["id", "attempt"].every((name) => from.searchParams.get(name) === to.searchParams.get(name));
  if (to.origin + to.pathname !== from.origin + from.pathname || !sameThing || to.search === from.search) return;
  event.preventDefault();
  visit(to.href, true);
});

addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const address = new URL(form.getAttribute("action") ?? "", location.href);
  if (address.pathname !== location.pathname) return;
  event.preventDefault();
  const filled = [...new FormData(form, event.submitter)].filter(([, value]) => value);
  address.search = String(new URLSearchParams(filled.map(([name, value]) => [name, String(value)])));
  for (const input of inputs(form)) input.defaultValue = input.value;
  visit(address.href, true);
});

addEventListener("popstate", () => {
  if (shownAddress !== location.pathname + location.search) visit(location.href, false);
});

addEventListener("DOMContentLoaded", () => {
  for (const part of parts(document)) asServed.set(part, part.outerHTML);
  all(".viewport").forEach(openGraph);
  setTimeout(refresh, Number(one("main").dataset.refresh));
});
