// Sorts, filters and opens the rows of tables, and switches the theme.
// The page can be read without it.
(() => {
  "use strict";

  function setUpTheme() {
    const root = document.documentElement;
    const button = document.getElementById("theme");
    const system = matchMedia("(prefers-color-scheme: dark)");
    const dark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
    const label = () => button.setAttribute("aria-pressed", dark());
    button.addEventListener("click", () => {
      root.dataset.theme = dark() ? "light" : "dark";
      label();
    });
    system.addEventListener("change", label);
    label();
  }

  // The sizes of the suffixes that numbers in a cell may have. Alone, m is minutes.
  const prefixes = { p: 1e-12, n: 1e-9, "\u00b5": 1e-6, "\u03bc": 1e-6, u: 1e-6, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12,
    Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40 };
  const durations = { m: 60, min: 60, h: 3600 };

  // valueOf returns the first number in a cell, such as 1.2ms, +8% or 1m30s, or NaN.
  function valueOf(text) {
    const found = /([-\u2212]?)(\u221e|\d[\d,]*\.?\d*(?:e[-+]?\d+)?)(\p{L}*)(\d[\d.]*[hms].*)?/u.exec(text);
    if (!found) return NaN;
    const [, minus, digits, suffix, rest] = found;
    const size = durations[suffix] ?? prefixes[suffix.replace(/[sB]$/, "")] ?? 1;
    const value = digits === "\u221e" ? Infinity : Number(digits.replaceAll(",", "")) * size + (rest ? valueOf(rest) : 0);
    return minus ? -value : value;
  }

  const packs = new Map();

  // unpack returns the markup of the page's n'th closed detail, counted from 0.
  async function unpack(n) {
    const store = document.getElementById("packs");
    const size = Number(store.dataset.size);
    const pack = store.children[Math.floor(n / size)];
    if (!packs.has(pack)) {
      const bytes = Uint8Array.from(atob(pack.textContent), (c) => c.charCodeAt(0));
      packs.set(pack, new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
    }
    return (await packs.get(pack))[n % size];
  }

  // breakAtSlashes lets a long name wrap between its parts.
  function breakAtSlashes(element) {
    element.replaceChildren(...element.textContent.split(/(?<=\/)/).flatMap((part) => [part, document.createElement("wbr")]));
  }

  // A Row is a line of a table, with its detail once that has been opened.
  class Row {
    constructor(element, caption) {
      this.element = element;
      this.home = element.parentElement;
      this.caption = caption;
      this.urgency = Number(element.dataset.urgency); // 0 is the most
      this.button = element.querySelector("button");
      if (this.button?.textContent.length > 24) breakAtSlashes(this.button);
      this.detail = element.nextElementSibling?.matches(".detail") ? element.nextElementSibling : null;
    }

    get open() {
      return this.element.classList.contains("open");
    }

    get words() {
      return (this.lowered ??= [this.caption, ...this.element.cells].map((e) => e?.textContent).join(" ").toLowerCase());
    }

    // text returns what a cell says, without the numbers of its footnotes.
    text(column) {
      const first = this.element.cells[column].firstChild;
      return !first || first.nodeName === "SUP" ? "" : first.textContent;
    }

    show(matches, late) {
      for (const element of this.detail ? [this.element, this.detail] : [this.element]) {
        element.hidden = !matches || (element === this.detail && !this.open);
        element.classList.toggle("late", late);
      }
    }

    async setOpen(open) {
      this.button.setAttribute("aria-expanded", open);
      this.element.classList.toggle("open", open);
      if (this.detail) {
        this.detail.hidden = !open;
      } else if (open) {
        this.detail = Object.assign(document.createElement("tr"), { className: "detail" });
        const cell = Object.assign(this.detail.insertCell(), { colSpan: this.element.cells.length });
        const content = cell.appendChild(document.createElement("div"));
        this.element.after(this.detail);
        content.innerHTML = await unpack(this.element.dataset.detail - 1);
        setUpSheets(content);
      }
    }
  }

  // A Sheet is a table with its controls.
  class Sheet {
    constructor(element) {
      const own = (selector) => [...element.querySelectorAll(":scope > " + selector)];
      this.element = element;
      [this.table] = own(".scroll > table");
      [this.search] = own(".tools input");
      [this.status, this.more] = own(".tally > *");
      this.groups = own(".tools button");
      this.limit = Number(element.dataset.first);
      this.rows = [];
      for (const body of this.table.tBodies) {
        const caption = body.querySelector(":scope > .caption");
        if (body.matches(".totals")) continue;
        for (const row of body.querySelectorAll(":scope > .row")) this.rows.push(new Row(row, caption));
      }
      this.order = this.rows;
      this.captions = new Set(this.rows.map((row) => row.caption).filter(Boolean));
      this.listen();
      this.filter();
    }

    listen() {
      this.search?.addEventListener("input", () => this.filter());
      this.more?.addEventListener("click", () => {
        const next = this.firstLate;
        this.limit = Infinity;
        this.filter();
        next.button?.focus();
      });
      for (const button of this.groups) {
        button.addEventListener("click", () => {
          button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") !== "true");
          this.filter();
        });
      }
      for (const head of this.table.tHead.rows[0].cells) {
        head.querySelector("button")?.addEventListener("click", () => this.sort(head));
      }
      const rowOf = (event) => {
        const element = event.target.closest("tr");
        return this.rows.find((row) => row.element === element && row.button);
      };
      this.table.addEventListener("click", (event) => {
        const row = rowOf(event);
        const selecting = event.detail > 0 && !getSelection().isCollapsed;
        if (row && !selecting && !event.target.closest("a")) row.setOpen(!row.open);
      });
      this.table.addEventListener("keydown", (event) => {
        const row = rowOf(event);
        if (row && !(event.altKey || event.ctrlKey || event.metaKey) && this.press(row, event.key)) event.preventDefault();
      });
      new ResizeObserver(() => requestAnimationFrame(() => {
        this.element.classList.toggle("fits", this.table.offsetWidth <= this.element.offsetWidth);
      })).observe(this.table);
    }

    // press acts on a key within a row, and reports whether it has a meaning there.
    press(row, key) {
      if (key === "ArrowRight" || key === "ArrowLeft") {
        row.setOpen(key === "ArrowRight");
        return true;
      }
      const rows = this.shown.filter((row) => row.button);
      const at = rows.indexOf(row);
      const next = rows[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 }[key]];
      next?.button.focus();
      return Boolean(next);
    }

    // filter shows the rows that have every word searched for, and one of the groups chosen.
    filter() {
      const words = (this.search?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
      const groups = this.groups.filter((b) => b.getAttribute("aria-pressed") === "true").map((b) => b.value);
      const matching = this.order.filter((row) =>
        (!groups.length || groups.includes(row.element.dataset.group)) && words.every((word) => row.words.includes(word)));
      // Unless the reader has chosen an order, the limit must not hide what is urgent.
      const sorted = this.order !== this.rows;
      const early = new Set((sorted ? matching : matching.toSorted((a, b) => a.urgency - b.urgency)).slice(0, this.limit));
      const matched = new Set(matching);
      this.shown = matching.filter((row) => early.has(row));
      this.firstLate = matching.find((row) => !early.has(row));

      for (const row of this.rows) row.show(matched.has(row), !early.has(row));
      const captionsOf = (rows) => new Set(rows.map((row) => row.caption));
      const matchedCaptions = captionsOf(matching), earlyCaptions = captionsOf(this.shown);
      for (const caption of this.captions) {
        caption.hidden = !matchedCaptions.has(caption) || (sorted && this.captions.size > 1);
        caption.classList.toggle("late", !earlyCaptions.has(caption));
      }
      const filtered = matching.length < this.rows.length;
      this.table.classList.toggle("filtered", filtered);
      if (this.status) {
        const of = filtered && this.firstLate ? `${matching.length} matching` : this.rows.length;
        this.status.textContent = early.size < this.rows.length ? `Showing ${early.size} of ${of} rows.` : "";
        this.more.hidden = !this.firstLate;
      }
    }

    // sort orders the rows by a column, then in reverse, then as they were.
    // Numbers start with the greatest. Empty cells always come last.
    sort(head) {
      const numeric = head.matches(".number");
      const cycle = numeric ? [null, "descending", "ascending"] : [null, "ascending", "descending"];
      const direction = cycle[(cycle.indexOf(head.getAttribute("aria-sort")) + 1) % cycle.length];
      for (const other of head.parentElement.cells) other.removeAttribute("aria-sort");
      this.order = this.rows;
      if (direction) {
        head.setAttribute("aria-sort", direction);
        const sign = direction === "ascending" ? 1 : -1;
        const byTone = !numeric && !head.nextElementSibling; // the last column is the verdict
        const collator = new Intl.Collator("en", { numeric: true });
        const keyed = this.rows.map((row) => {
          const text = row.text(head.cellIndex);
          const value = numeric || byTone ? valueOf(text) : 0;
          return { row, text, value, urgency: byTone ? row.urgency : 0, empty: !text || (numeric && Number.isNaN(value)) };
        });
        keyed.sort((a, b) => a.empty - b.empty || sign * (a.urgency - b.urgency || a.value - b.value || collator.compare(a.text, b.text)));
        this.order = keyed.map((key) => key.row);
      }

      // Sorted rows leave their sections, so each has to name its own.
      this.table.classList.toggle("sorted", Boolean(direction));
      for (const row of this.order) {
        if (row.caption && this.captions.size > 1) row.element.cells[0].dataset.section = row.caption.textContent;
        (direction ? this.rows[0] : row).home.append(row.element, ...(row.detail ? [row.detail] : []));
      }
      this.filter();
    }
  }

  function setUpSheets(within) {
    for (const element of within.querySelectorAll(".sheet")) new Sheet(element);
  }

  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea")) return;
    const search = event.target.closest(".sheet")?.querySelector(".tools input") ?? document.querySelector(".tools input");
    if (search) {
      event.preventDefault();
      search.select();
    }
  });
  setUpTheme();
  setUpSheets(document);
})();
