// Saving figures and tables as files.

const PNG_WIDTH = 1600;

function decodeBase64(text) {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

// A spreadsheet runs text that starts with = + - or @ as a formula, unless an apostrophe comes first.
function csvCell(cell) {
  if (typeof cell !== "string") return cell ?? "";
  const text = /^(\s*[=+\-@]|[\t\r\n])/.test(cell) ? `'${cell}` : cell;
  return `"${text.replaceAll('"', '""')}"`;
}

// The byte-order mark tells Excel that this is UTF-8.
function csv(rows) {
  return "\ufeff" + rows.map((row) => row.map(csvCell).join(",") + "\r\n").join("");
}

function png(image) {
  const canvas = document.createElement("canvas");
  canvas.width = PNG_WIDTH;
  canvas.height = (PNG_WIDTH * image.naturalHeight) / image.naturalWidth;
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

function save(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content]));
  link.download = name;
  link.click();
}

const FORMATS = {
  csv: (figure) => csv(JSON.parse(figure.dataset.rows)),
  pdf: (figure) => decodeBase64(figure.dataset.pdf),
  svg: (figure) => decodeBase64(figure.querySelector("img").src.split(",")[1]),
  png: (figure) => png(figure.querySelector("img")),
};

for (const button of document.querySelectorAll("[data-save]")) {
  const figure = button.closest("figure");
  const format = button.dataset.save;
  button.addEventListener("click", async () => save(`${figure.dataset.name}.${format}`, await FORMATS[format](figure)));
}
