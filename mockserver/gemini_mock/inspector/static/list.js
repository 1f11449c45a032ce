// The list of calls and its filters. Only the rows in sight exist as elements, so that 10,000 cost no more than 20.
"use strict";

const ROW_HEIGHT = 54; // pixels, as in list.css
const SPARE_ROWS = 6;

class CallList {
  items = []; // the rows that pass the filters, and in a report a heading before those of each group
  chosen = null;
  showsGroups = false;

  constructor(source, { onCall, onHeading }) {
    this.source = source;
    this.onCall = onCall;
    this.onHeading = onHeading;
    this.box = byId("list");
    this.box.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.box);
    for (const id of ["filter-text", "filter-group", "filter-outcome"]) {
      byId(id).addEventListener("input", () => {
        this.box.scrollTop = 0;
        this.update();
      });
    }
  }

  get groups() {
    return [...this.source.groups.values()];
  }

  get rows() {
    return this.items.filter((item) => !item.heading);
  }

  update() {
    const box = this.box;
    const wasAtEnd = box.scrollTop > 0 && box.scrollTop + box.clientHeight >= box.scrollHeight - ROW_HEIGHT / 2;
    const topIndex = Math.floor(box.scrollTop / ROW_HEIGHT);
    const topRow = box.scrollTop > 0 && this.items[topIndex];
    const all = this.groups.flatMap((group) => group.rows);
    this.offerFilters(all);
    this.items = this.filtered();
    byId("rows").style.height = `${this.items.length * ROW_HEIGHT}px`;
    // The list follows new calls while it is at its end. Otherwise it holds still, though rows above may come and go.
    if (wasAtEnd && this.source.isLive) {
      box.scrollTop = box.scrollHeight;
    } else if (this.items.includes(topRow)) {
      box.scrollTop += (this.items.indexOf(topRow) - topIndex) * ROW_HEIGHT;
    }
    byId("count").textContent = counted(all.length, "call");
    if (this.rows.length < all.length) byId("count").prepend(`${this.rows.length.toLocaleString("en")} of `);
    this.draw();
  }

  offerFilters(all) {
    const groups = this.groups.filter((group) => group.rows.length || !this.source.isLive);
    let everything = "Everything";
    if (this.source.isLive) everything = "All namespaces";
    setChoices(byId("filter-group"), [["", everything], ...groups.map((group) => [group.id, group.title])]);
    // The chosen one stays on offer though its calls have gone, or the filter would change by itself.
    const outcomes = new Set([...all.map((row) => row.outcome), byId("filter-outcome").value]);
    const others = [...outcomes].filter((name) => name && name !== "trouble").sort();
    const choices = [["", "All outcomes"], ["trouble", "Problems and warnings"]];
    setChoices(byId("filter-outcome"), [...choices, ...others.map((name) => [name, name])]);
    this.showsGroups = groups.length > 1;
  }

  filtered() {
    const words = byId("filter-text").value.toLowerCase().split(/\s+/).filter(Boolean);
    const groupId = Number(byId("filter-group").value);
    const outcome = byId("filter-outcome").value;
    const passes = (row) => hasOutcome(row, outcome) && words.every((word) => searchedText(row).includes(word));
    const groups = this.groups.filter((group) => !groupId || group.id === groupId);
    if (this.source.isLive) {
      return groups.flatMap((group) => group.rows.filter(passes)).sort((one, other) => one.time - other.time);
    }
    const isUnfiltered = !words.length && !outcome;
    return groups.flatMap((group) => {
      const rows = group.rows.filter(passes);
      const needsHeading = this.showsGroups || group.status;
      if (needsHeading && (rows.length || isUnfiltered)) return [{ heading: group }, ...rows];
      return rows;
    });
  }

  draw() {
    const first = Math.max(0, Math.floor(this.box.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const count = Math.ceil(this.box.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const views = this.items.slice(first, first + count).map((item, offset) => this.place(item, first + offset));
    // Elements that stay are left in place, or a call that arrives between press and release would swallow the click.
    const container = byId("rows");
    for (const view of [...container.children]) {
      if (!views.includes(view)) view.remove();
    }
    views.forEach((view, index) => {
      if (container.children[index] !== view) container.insertBefore(view, container.children[index] ?? null);
    });
    if (!views.length) container.append(element("p.nothing", "No call to show."));
  }

  place(item, index) {
    const id = rowId(item);
    let view = byId(id);
    if (view?.item !== item) view = this.viewOf(item);
    Object.assign(view, { id, item });
    view.style.top = `${index * ROW_HEIGHT}px`;
    if (item.heading) return view;
    view.setAttribute("aria-selected", item === this.chosen);
    view.setAttribute("aria-posinset", index + 1);
    view.setAttribute("aria-setsize", this.items.length);
    view.querySelector(".group").textContent = this.groupLabel(item);
    return view;
  }

  groupLabel(row) {
    if (this.source.isLive && row.group.title !== DEFAULT_GROUP) return row.group.title;
    return "";
  }

  viewOf(item) {
    if (item.heading) {
      const heading = headingView(item.heading);
      heading.addEventListener("click", () => this.onHeading(item.heading));
      return heading;
    }
    const view = rowView(item);
    view.addEventListener("click", () => this.choose(item, { opens: true }));
    return view;
  }

  // In a narrow window the call covers the list, but only if `opens`.
  choose(row, { opens = false } = {}) {
    this.chosen = row;
    this.box.setAttribute("aria-activedescendant", rowId(row));
    this.reveal();
    this.onCall(row, opens);
  }

  reveal() {
    const index = this.items.indexOf(this.chosen);
    if (index >= 0) {
      const lowest = (index + 1) * ROW_HEIGHT - this.box.clientHeight;
      const highest = (index - 1) * ROW_HEIGHT; // the row above shows too, which may be its heading
      this.box.scrollTop = Math.max(lowest, Math.min(this.box.scrollTop, highest));
    }
    this.draw();
  }

  move(distance) {
    const rows = this.rows;
    const index = Math.max(0, Math.min(rows.length - 1, rows.indexOf(this.chosen) + distance));
    if (rows.length) this.choose(rows[index]);
  }

  moveToNextProblem() {
    const rows = this.rows;
    const after = rows.indexOf(this.chosen) + 1;
    const next = [...rows.slice(after), ...rows.slice(0, after)].find((row) => hasOutcome(row, "trouble"));
    if (next) this.choose(next);
  }
}

function hasOutcome(row, outcome) {
  if (outcome === "trouble") return row.tone !== "fine";
  return !outcome || row.outcome === outcome;
}

function searchedText(row) {
  const texts = [row.group.title, row.outcome, row.asked, row.answered, ...row.remarks, row.words];
  row.searched ??= texts.join(" ").toLowerCase();
  return row.searched;
}

function rowId(item) {
  if (item.heading) return `heading-${item.heading.id}`;
  return `row-${item.group.id}-${item.number}`;
}

function outcomeBadge(row) {
  return element(`span.badge.${row.tone}`, row.outcome);
}

function rowView(row) {
  const remarks = row.remarks.map((remark) => element("span.remark", remark));
  const view = element(
    `div.row.${row.tone}`,
    element("span.number", String(row.number)),
    element("span.asked", row.asked),
    outcomeBadge(row),
    element("span.answered", remarks, row.answered),
    element("span.group"),
  );
  view.setAttribute("role", "option");
  return view;
}

function headingView(group) {
  const tones = { failed: "problem", passed: "fine" };
  const status = group.status && element(`span.badge.${tones[group.status] ?? "neutral"}`, group.status);
  const view = element("div.heading", element("span.title", group.title), status);
  view.title = `Show the replies and state of ${group.title}`;
  view.setAttribute("role", "presentation");
  return view;
}
