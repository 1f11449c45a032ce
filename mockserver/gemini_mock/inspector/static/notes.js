// What the server had to say about a call: a refusal, a miss or a warning.
"use strict";

function noteView(note) {
  const view = element(
    "section.note",
    element("h3", note.title, note.rule && element("code.rule", note.rule)),
    longText("div.text", note.explanation),
    (note.field || note.fix) && element("dl", fact("Field", note.field, "code"), fact("Fix", note.fix, "span")),
    note.differences && differencesView(note),
    note.advice && longText("div.text.advice", note.advice),
    note.script && [element("h4", "A script that would answer it"), copyable(note.script)],
  );
  view.classList.toggle("problem", Boolean(note.is_problem));
  return view;
}

function fact(name, value, tag) {
  if (!value) return [];
  return [element("dt", name), element("dd", element(tag, value))];
}

function differencesView(note) {
  const head = element("tr", element("th", "Recorded ", element("span.quiet", note.compared_with)), element("th", "Sent"));
  const rows = note.differences.flatMap((difference) => [
    wholeRow(element("code", difference.path)),
    element("tr", sideView(difference.recorded, "del"), sideView(difference.sent, "ins")),
  ]);
  if (note.more_differences) rows.push(wholeRow(`and ${note.more_differences} more`));
  return element("table.differences", element("thead", head), element("tbody", rows));
}

function wholeRow(content) {
  const cell = element("th.path", content);
  cell.colSpan = 2;
  return element("tr", cell);
}

function sideView(passages, changeTag) {
  if (!passages.length) return element("td.quiet", "absent");
  const nodes = passages.map(([text, isChanged]) => {
    if (isChanged && text) return element(changeTag, text);
    return text;
  });
  return element("td", nodes);
}
