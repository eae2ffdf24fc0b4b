// Sends what is dropped on the page through viser's first upload button, as one bundle: a line of
// JSON with each file's path and size, and then their bytes. It runs in a hidden frame, after a
// line that sets MAX_UPLOAD_BYTES.
const page = parent.document;

// A folder arrives as a file that cannot be read, so it has to be walked.
async function* walk(entry) {
  if (entry.isFile) {
    yield [entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))];
    return;
  }
  const reader = entry.createReader();
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; )
    for (const child of some) if (!child.name.startsWith(".")) yield* walk(child);
}

async function bundle(dropped) {
  const files = [];
  let total = 0;
  for (const [entry, file] of dropped)
    for await (const named of entry?.isDirectory ? walk(entry) : [[file.name, file]]) {
      files.push(named);
      total += named[1].size;
      if (total > MAX_UPLOAD_BYTES) return [JSON.stringify("too large")];
    }
  const index = JSON.stringify(files.map(([path, file]) => [path, file.size]));
  return [index, "\n", ...files.map(([, file]) => file)];
}

page.ondragover = (event) => event.preventDefault();

page.ondrop = async (event) => {
  event.preventDefault();
  // The items are gone after the first await.
  const dropped = [...event.dataTransfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const input = page.querySelector("input[type=file]");
  if (!dropped.length || !input) return;
  const upload = new DataTransfer();
  upload.items.add(new File(await bundle(dropped).catch(() => []), "dropped files"));
  input.files = upload.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
};
