// Where the data comes from: the running server, or this file if it is a report. views.py describes the data.
//
// A group is a namespace, a test or a cassette. Both sources keep `groups` current, and call `onChange` afterwards.
// Both `read` the same paths, which routes.py lists.
"use strict";

const DEFAULT_GROUP = "default"; // the title of the namespace that has no name

function withGroup(group, rows) {
  for (const row of rows) row.group = group;
  return rows;
}

class ServerSource {
  isLive = true;
  groups = new Map();
  status = "Connecting";

  start(onChange) {
    const feed = new EventSource("inspector/feed");
    let isNewConnection = false; // its first message has everything, and the server may be another one
    feed.addEventListener("open", () => (isNewConnection = true));
    feed.addEventListener("message", (message) => {
      if (isNewConnection) this.groups.clear();
      isNewConnection = false;
      this.take(JSON.parse(message.data));
      const unread = [...this.groups.values()].reduce((sum, group) => sum + group.unread, 0);
      this.status = "Live";
      if (unread) this.status = `Reading ${counted(unread, "earlier call")}`;
      onChange();
    });
    feed.addEventListener("error", () => {
      this.status = "The server has stopped";
      onChange();
    });
  }

  take(news) {
    for (const id of news.gone) this.groups.delete(id);
    for (const { id, title, first, unread, rows } of news.groups) {
      const group = this.groups.get(id) ?? { id, rows: [] };
      group.title = title || DEFAULT_GROUP;
      group.unread = unread;
      const byNumber = new Map([...group.rows, ...withGroup(group, rows)].map((row) => [row.number, row]));
      group.rows = [...byNumber.values()].filter((row) => row.number >= first);
      this.groups.set(id, group);
    }
  }

  blob(row, id) {
    return this.read(`${row.group.id}/${row.number}/blobs/${id}`);
  }

  async read(path) {
    const response = await fetch(`inspector/${path}`).catch(() => null);
    if (!response) throw new Error("The server cannot be reached.");
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
}

class FileSource {
  isLive = false;
  groups = new Map();
  status = "";

  async start(onChange) {
    const report = await this.read("report");
    for (const group of report.groups) {
      group.title ||= DEFAULT_GROUP;
      withGroup(group, group.rows);
      this.groups.set(group.id, group);
    }
    this.status = report.title;
    document.title = `${report.title} · gemini-mock`;
    onChange();
  }

  blob(row, id) {
    return this.read(`blobs/${id}`);
  }

  async read(path) {
    return JSON.parse(byId(path).textContent);
  }
}
