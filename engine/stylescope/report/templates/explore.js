// Lets the reader point at a map's texts, step through them with the arrow keys, and hide groups.
// Names and openings come from a block of JSON, and only ever become text nodes.
"use strict";
const data = JSON.parse(document.getElementById("map-data").textContent);
const openings = new Map(Object.entries(data.openings));
const SHAPES = { o: "\u25cf\u25cb", s: "\u25a0\u25a1", "^": "\u25b2\u25b3", D: "\u25c6\u25c7", v: "\u25bc\u25bd" };
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const REACH = 18; // pixels from the pointer to a mark

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

function explore(plot, layers) {
  const image = plot.querySelector("img");
  const [scheme, encoded] = image.src.split(",");
  const points = layers.flatMap((layer) =>
    layer.names.map((name, i) => ({ name, label: layer.label, x: layer.x[i] / 1000, y: layer.y[i] / 1000 })),
  );
  const hidden = new Set();
  const visible = () => points.filter((point) => !hidden.has(point.label));
  const ring = add(plot, "span", "ring");
  const tip = add(plot, "div", "tip");
  tip.setAttribute("role", "status");
  let current;

  function show(point) {
    current = point;
    ring.hidden = tip.hidden = !point;
    tip.replaceChildren();
    if (!point) return;
    add(tip, "bdi", "name", point.name);
    add(tip, "bdi", "group", point.label);
    if (openings.has(point.name)) add(tip, "bdi", "opening", openings.get(point.name));
    const [x, y] = [point.x * plot.clientWidth, point.y * plot.clientHeight];
    const left = Math.max(0, Math.min(x - tip.offsetWidth / 2, plot.clientWidth - tip.offsetWidth));
    ring.style.cssText = `left: ${x}px; top: ${y}px`;
    tip.style.cssText = `left: ${left}px; top: ${point.y < 0.5 ? y + 14 : y - 14 - tip.offsetHeight}px`;
  }

  function showNearest(event) {
    const box = image.getBoundingClientRect();
    let [nearest, least] = [undefined, REACH];
    for (const point of visible()) {
      const across = box.left + point.x * box.width - event.clientX;
      const distance = Math.hypot(across, box.top + point.y * box.height - event.clientY);
      if (distance < least) [nearest, least] = [point, distance];
    }
    if (nearest !== current) show(nearest);
  }

  function step(by) {
    const shown = visible();
    show(shown.at(current ? (shown.indexOf(current) + by) % shown.length : 0));
  }

  // The figure stays an image, which can run nothing. A style sheet within it hides the layers.
  function redraw() {
    const rules = layers.map((layer, n) => (hidden.has(layer.label) ? `[id^="layer-${n}-"]{display:none}` : ""));
    image.src = `${scheme},${btoa(atob(encoded).replace("</svg>", `<style>${rules.join("")}</style></svg>`))}`;
    show(undefined);
  }

  plot.tabIndex = 0;
  plot.setAttribute("role", "application");
  plot.setAttribute("aria-label", `${image.alt}. The arrow keys go from text to text.`);
  plot.addEventListener("pointermove", showNearest);
  plot.addEventListener("click", showNearest);
  plot.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && show(undefined));
  plot.addEventListener("focus", () => plot.matches(":focus-visible") && step(0));
  plot.addEventListener("blur", () => show(undefined));
  plot.addEventListener("keydown", (event) => {
    if (event.key === "Escape") show(undefined);
    if (event.key in STEPS) {
      event.preventDefault();
      step(STEPS[event.key]);
    }
  });

  const choices = document.createElement("fieldset");
  plot.parentElement.after(choices);
  add(choices, "legend", "", "Point at a mark, or use the arrow keys, to see what it is. Untick a group to hide it.");
  for (const [label, layer] of new Map(layers.map((layer) => [layer.label, layer]))) {
    const choice = add(choices, "label");
    const box = Object.assign(add(choice, "input"), { type: "checkbox", checked: true });
    const shape = add(choice, "span", "", (SHAPES[layer.marker] ?? SHAPES.o)[layer.filled ? 0 : 1]);
    shape.style.color = layer.colour;
    shape.setAttribute("aria-hidden", "true");
    add(choice, "bdi", "", label);
    box.addEventListener("change", () => {
      if (box.checked) hidden.delete(label);
      else hidden.add(label);
      redraw();
    });
  }
  show(undefined);
}

for (const [name, layers] of Object.entries(data.maps)) {
  const plot = document.getElementById(`figure-${name}`)?.querySelector(".plot");
  if (plot) explore(plot, layers);
}
