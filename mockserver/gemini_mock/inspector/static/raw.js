// A call as it was on the wire: the request, the response event by event, and a curl command.
"use strict";

const RAW_LENGTH = 40000; // characters that are shown at first
const EVENTS_AT_A_TIME = 200;
const DATA_LINE = /^((?:[a-z]*:.*\r?\n)*?data: ?)([{[].*)\s*$/;

function rawView(raw) {
  const head = element("pre.head", raw.head);
  if (raw.events.length < 2) {
    return [head, sectionTitle("Body", raw.size), raw.events.map(eventView)].flat();
  }
  const numbered = (pieces, index) => labelled(String(index + 1), eventView(pieces));
  const events = element("div.blocks.events", inBatches(raw.events, EVENTS_AT_A_TIME, numbered));
  return [head, sectionTitle(counted(raw.events.length, "event"), raw.size), events];
}

// A piece is text, or else says where a large file was cut out.
function eventView(pieces) {
  if (!pieces.length) return element("p.quiet", "This body is not text.");
  const text = pieces.map(pieceText).join("");
  const [, fields, data] = text.match(DATA_LINE) ?? [text, "", text];
  return element("div.event", fields && element("pre.fields", fields), jsonView(data, RAW_LENGTH));
}

function pieceText(piece) {
  if (piece.blob) return `‹${piece.size} of base64›`;
  return piece;
}

function curlView(details, context) {
  if (!details.curl) return [element("p.quiet", "This is part of a Live session, which curl cannot send.")];
  const [body] = details.raw_request.events;
  const advice = element("p.quiet", "Credentials were removed. Wherever the request says REDACTED, put your own value.");
  if (details.curl_needs_body) {
    const view = element("div", advice);
    wholeBody(body, context).then((text) => view.prepend(copyable(details.curl + quotedForShell(text))));
    return [view];
  }
  const save = body?.length > 0 && button("button.plain", "Save request.json", () => saveBody(body, context));
  return [copyable(details.curl), advice, save];
}

function quotedForShell(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

async function wholeBody(pieces, context) {
  const restored = async (piece) => {
    if (!piece.blob) return piece;
    const base64 = await context.blob(piece.blob);
    if (piece.is_url_safe) return base64.replaceAll("+", "-").replaceAll("/", "_");
    return base64;
  };
  return (await Promise.all(pieces.map(restored))).join("");
}

async function saveBody(pieces, context) {
  const link = element("a");
  link.href = urlOf(new Blob([await wholeBody(pieces, context)], { type: "application/json" }));
  link.download = "request.json";
  link.click();
}
