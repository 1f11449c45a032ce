// Indenting and colouring JSON. It is not parsed, since that would round large numbers and hide repeated keys.
"use strict";

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?(?:\s*:)?|\{\s*\}|\[\s*\]|[{}[\],]|[^\s{}[\],"]+/g;
const LONGEST_INLINE_JSON = 90;

function looksLikeJson(text) {
  return /^\s*[{[]/.test(text);
}

// A short value stays on one line.
function jsonView(text, length = LONGEST_TEXT) {
  if (!looksLikeJson(text)) return longText("pre.json", text, length);
  const isInline = text.length <= LONGEST_INLINE_JSON;
  return longText("pre.json", text, length, (part) => jsonNodes(part, isInline));
}

function jsonNodes(text, isInline) {
  const nodes = [];
  let depth = 0;
  const lineBreak = () => {
    if (isInline) return " ";
    return "\n" + "  ".repeat(Math.max(0, depth));
  };
  for (const [token] of text.matchAll(JSON_TOKEN)) {
    if (token === "{" || token === "[") {
      depth += 1;
      nodes.push(token + lineBreak());
    } else if (token === "}" || token === "]") {
      depth -= 1;
      nodes.push(lineBreak() + token);
    } else if (token === ",") {
      nodes.push(token + lineBreak());
    } else if (/"\s*:$/.test(token)) {
      nodes.push(element("span.key", token), " ");
    } else if (token.startsWith('"')) {
      nodes.push(element("span.string", token));
    } else {
      nodes.push(element("span.literal", token));
    }
  }
  return nodes;
}
