// Sends files that are dropped on the page through viser's first upload button, as one bundle:
// a line of JSON with their names and sizes, and then their bytes. It runs in a hidden frame.
const page = parent.document;

page.ondragover = (event) => event.preventDefault();

page.ondrop = (event) => {
  event.preventDefault();
  const files = [...event.dataTransfer.files];
  const input = page.querySelector("input[type=file]");
  if (!files.length || !input) return;
  const index = JSON.stringify(files.map((file) => [file.name, file.size]));
  const upload = new DataTransfer();
  upload.items.add(new File([index, "\n", ...files], "dropped files"));
  input.files = upload.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
};
