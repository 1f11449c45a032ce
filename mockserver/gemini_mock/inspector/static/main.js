// Putting the page together: which view is open, the address bar, and the keyboard.
"use strict";

const PAGE_OF_ROWS = 10;

class Inspector {
  view = "calls";

  constructor(source) {
    this.source = source;
    this.list = new CallList(source, {
      onCall: (row, opens) => this.showCall(row, opens),
      onHeading: (group) => this.open("inventory", group),
    });
    this.call = new CallView(source, () => this.backToList());
    this.inventory = new InventoryView(source);
    byId("show-calls").addEventListener("click", () => this.open("calls"));
    byId("show-inventory").addEventListener("click", () => this.open("inventory"));
    addEventListener("hashchange", () => this.followAddress({ opens: true }));
    addEventListener("keydown", (event) => this.press(event));
    if (source.isLive) fillInWelcome();
    source.start(() => this.update());
  }

  update() {
    const { list, source } = this;
    byId("status").textContent = source.status;
    byId("status").classList.toggle("live", source.isLive && source.status === "Live");
    this.showView();
    list.update();
    if (list.chosen && source.groups.get(list.chosen.group.id) !== list.chosen.group) list.chosen = null;
    if (list.chosen) {
      this.updateChosen();
    } else {
      this.chooseFirst();
    }
  }

  // A call that was read ahead of its turn gets a new row once the calls before it have been read.
  updateChosen() {
    const { list } = this;
    const row = list.chosen.group.rows.find((each) => each.number === list.chosen.number);
    if (row && row !== list.chosen) {
      list.chosen = row;
      list.draw();
      this.call.show(row);
    } else {
      this.call.updateSignatures();
    }
  }

  chooseFirst() {
    if (this.followAddress({ opens: true })) return;
    const rows = this.list.rows;
    if (!rows.length) {
      this.call.say("There is no call to show.");
      const hasOnlyScripts = !this.source.isLive && this.list.groups.some((group) => !group.status);
      if (hasOnlyScripts) this.open("inventory");
      return;
    }
    if (this.source.isLive) return this.list.choose(rows.at(-1));
    // In a report the first group is a failed test if there is one. Its first problem, or else its end, tells most.
    const inFirstGroup = rows.filter((row) => row.group === rows[0].group);
    let row = inFirstGroup.find((each) => each.tone === "problem");
    if (rows[0].group.status === "failed") row ??= inFirstGroup.at(-1);
    this.list.choose(row ?? rows[0]);
  }

  followAddress(options) {
    const [groupId, number] = location.hash.slice(1).split("/").map(Number);
    const row = this.source.groups.get(groupId)?.rows.find((each) => each.number === number);
    if (row) this.list.choose(row, options);
    return Boolean(row);
  }

  showCall(row, opens) {
    history.replaceState(null, "", addressOf(row.group, row.number));
    if (opens) byId("calls").classList.add("call-is-open");
    this.call.show(row);
  }

  backToList() {
    byId("calls").classList.remove("call-is-open");
    this.list.box.focus();
    this.list.reveal();
  }

  open(view, group = this.list.chosen?.group) {
    this.view = view;
    this.showView();
    if (view === "inventory") this.inventory.open(group);
    if (view === "calls") this.inventory.close();
  }

  showView() {
    const isWaiting = this.source.isLive && this.list.groups.every((group) => !group.rows.length);
    byId("welcome").hidden = !(this.view === "calls" && isWaiting);
    byId("calls").hidden = !(this.view === "calls" && !isWaiting);
    byId("inventory").hidden = this.view !== "inventory";
    byId("show-calls").setAttribute("aria-pressed", this.view === "calls");
    byId("show-inventory").setAttribute("aria-pressed", this.view === "inventory");
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || byId("calls").hidden) return;
    const action = this.keysFor(event.target)[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  keysFor(target) {
    const { list } = this;
    const leave = { Escape: () => this.backToList() };
    if (target.matches("select")) return {};
    if (target.matches("input")) return { ...leave, ArrowDown: () => list.box.focus(), Enter: () => list.box.focus() };
    const keys = {
      ...leave,
      j: () => list.move(1),
      k: () => list.move(-1),
      n: () => list.moveToNextProblem(),
      "/": () => {
        this.backToList();
        byId("filter-text").focus();
      },
    };
    Object.keys(TABS).forEach((name, index) => (keys[index + 1] = () => this.call.openTab(name)));
    if (target !== list.box && target !== document.body) return keys; // elsewhere the arrows scroll
    return {
      ...keys,
      ArrowDown: keys.j,
      ArrowUp: keys.k,
      PageDown: () => list.move(PAGE_OF_ROWS),
      PageUp: () => list.move(-PAGE_OF_ROWS),
      Home: () => list.move(-Infinity),
      End: () => list.move(Infinity),
      Enter: () => {
        byId("calls").classList.add("call-is-open");
        this.call.box.focus();
      },
    };
  }
}

function fillInWelcome() {
  const base = location.origin + location.pathname.replace(/\/__mock\/$/, "");
  const variables = [`export GOOGLE_GEMINI_BASE_URL=${quotedForShell(base)}`, "export GEMINI_API_KEY=anything"];
  const curl = [
    `curl ${quotedForShell(`${base}/v1beta/models/gemini-3.8-flash:generateContent`)}`,
    "-H 'content-type: application/json'",
    `-d '{"contents": [{"parts": [{"text": "Hello"}]}]}'`,
  ];
  byId("welcome-variables").append(copyable(variables.join("\n")));
  byId("welcome-curl").append(copyable(curl.join(" \\\n  ")));
}

// A report's data comes after the page's own markup, so it is there only now.
addEventListener("DOMContentLoaded", () => {
  if (byId("report")) {
    new Inspector(new FileSource());
  } else {
    new Inspector(new ServerSource());
  }
});
