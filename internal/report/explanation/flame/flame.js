"use strict";
// Draws each flame graph from the tree that flame.go encodes.
for (const figure of document.querySelectorAll(".flame")) {
  const {names, root: encoded, unit, compared} = JSON.parse(figure.dataset.flame);
  const [boxes, search, found, detail, reset] =
    [".flame-boxes", "input", ".flame-found", ".flame-detail", ".flame-reset"].map(part => figure.querySelector(part));
  const switches = figure.querySelectorAll("button[value]");

  const decode = ([name, base, head, changed, children, errors], parent) => {
    const node = {short: names[name][0] || "all", full: names[name][1], base, head, changed, parent};
    node.error = {base: errors[0], head: errors[1]};
    node.children = children.map(child => decode(child, node));
    return node;
  };
  const root = decode(encoded, null);
  // What was removed has no width in head, so the costlier side comes first.
  let side = root.base > root.head ? "base" : "head";
  let focus = root;

  // digits says how many of a value's a standard error allows, as figures.go does.
  const digits = (value, error) => Math.min(Math.max(Math.floor(Math.log10(value / error) + 1.5), 1), 4);
  const amount = (value, error) => {
    const steps = {
      sec: [[1, "s"], [1e-3, "ms"], [1e-6, "µs"], [1e-9, "ns"]],
      B: [[2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "B"]],
    }[unit] ?? [[1, ""]];
    const [size, symbol] = steps.find(([size]) => value >= size) ?? steps.at(-1);
    return value ? Number((value / size).toPrecision(digits(value, error))) + symbol : "0";
  };
  const share = value => `${(100 * value / (root[side] || 1)).toFixed(1)}%`;

  const describe = node => {
    let text = `${amount(node[side], node.error[side])}, ${share(node[side])} of the total`;
    if (compared) {
      const {base, head} = node.error;
      const change = `${amount(Math.abs(node.head - node.base), Math.hypot(base, head))} ${node.head > node.base ? "more" : "less"}`;
      text = `${amount(node.base, base)} → ${amount(node.head, head)}: ${node.changed ? change : "within noise"}`;
    }
    return `${node.full || "all"}\n${text}`;
  };

  const matches = node => search.value !== "" && node.full.toLowerCase().includes(search.value.toLowerCase());
  // A match beneath another is counted once.
  const matched = node => matches(node) ? node[side] : node.children.reduce((sum, child) => sum + matched(child), 0);

  const box = (node, depth, left, width) => {
    const button = document.createElement("button");
    button.type = "button";
    button.textContent = width > 0.015 ? node.short : "";
    button.title = button.ariaLabel = describe(node);
    button.style.left = `${100 * left}%`;
    button.style.width = `${100 * width}%`;
    button.style.setProperty("--depth", depth);
    if (!compared) {
      button.classList.toggle("warm", !/^(runtime|testing|internal|syscall)[./]|^$/.test(node.full));
      button.style.setProperty("--strength", "28%");
    } else if (node.changed) {
      button.classList.add(node.head > node.base ? "more" : "less");
      button.style.setProperty("--strength", `${16 + 28 * Math.abs(node.head - node.base) / Math.max(node.head, node.base)}%`);
    }
    button.classList.toggle("found", matches(node));
    button.addEventListener("click", () => draw(node).focus({preventScroll: true}));
    for (const event of ["pointerenter", "focus"]) {
      button.addEventListener(event, () => detail.textContent = describe(node));
    }
    boxes.append(button);
    return button;
  };

  // draw zooms to a node, and returns its box.
  const draw = (to = focus) => {
    for (focus = to; focus.parent && !focus[side];) focus = focus.parent;
    boxes.replaceChildren();
    const above = [];
    for (let node = focus.parent; node; node = node.parent) above.unshift(node);
    above.forEach((node, depth) => box(node, depth, 0, 1).classList.add("above"));

    let rows = 0;
    const place = (node, depth, left) => {
      const width = node[side] / focus[side];
      if (!(width >= 0.001) && node !== focus) return;
      const own = box(node, depth, left, width || 1);
      rows = Math.max(rows, depth + 1);
      for (const child of node.children) {
        place(child, depth + 1, left);
        left += child[side] / focus[side];
      }
      return own;
    };
    const top = place(focus, above.length, 0);
    boxes.style.setProperty("--rows", rows);
    boxes.classList.toggle("searching", search.value !== "");
    found.textContent = search.value && `${share(matched(root))} matches`;
    detail.textContent = describe(focus);
    reset.disabled = focus === root;
    switches.forEach(button => button.ariaPressed = button.value === side);
    return top;
  };

  search.addEventListener("input", () => draw());
  reset.addEventListener("click", () => draw(root));
  boxes.addEventListener("keydown", event => event.key === "Escape" && draw(root).focus());
  switches.forEach(button => button.addEventListener("click", () => { side = button.value; draw(); }));
  draw();
}
