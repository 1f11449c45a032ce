// Images, sound and video. Their bytes come from our own source; a URL in a request is shown, and never fetched.
"use strict";

const openUrls = [];

function urlOf(blob) {
  const url = URL.createObjectURL(blob);
  openUrls.push(url);
  return url;
}

// Called when another call is shown, or the browser would keep every file that was ever looked at.
function releaseFiles() {
  for (const url of openUrls.splice(0)) URL.revokeObjectURL(url);
}

function bytesOf(base64) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < characters.length; index++) bytes[index] = characters.charCodeAt(index);
  return bytes;
}

function fileView(file, context) {
  const caption = element("figcaption", file.title, file.uri && element("code", file.uri));
  if (!file.player) return element("figure.file", caption);

  const player = element(file.player);
  player.controls = true;
  player.alt = file.title;
  player.addEventListener("error", () => {
    player.remove();
    caption.append(", which this browser cannot show");
  });
  context.blob(file.blob).then(
    (base64) => (player.src = urlOf(new Blob([bytesOf(base64)], { type: file.mime_type }))),
    (error) => caption.append(`. ${error.message}`),
  );
  return element("figure.file", player, caption);
}
