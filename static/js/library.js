// Uploads, and a list that follows the documents' states while some are being read.
import { byId, copyOf, on, toast } from "./page.js";
import { latest, post } from "./requests.js";

const [live, form] = ["live", "upload"].map(byId);
const fetchLatest = latest();
const staged = new Map(); // each file's row
let timer;
let uploading = false;

async function refresh() {
  clearTimeout(timer);
  const html = await fetchLatest(location.href).catch(() => null); // tried again below
  if (html !== null && !live.querySelector(":focus-visible")) live.innerHTML = html;
  if (live.querySelector("[data-ready]") && !uploading && !staged.size) return location.reload();
  watch();
}

function watch() {
  clearTimeout(timer);
  if (live?.querySelector("[data-busy], [data-ready]")) timer = setTimeout(refresh, 1500);
}

const sizeOf = ({ size }) => (size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`);

function stage(files) {
  for (const file of files) {
    const row = copyOf("staged-file");
    [row.firstElementChild.textContent, row.lastElementChild.textContent] = [file.name, sizeOf(file)];
    form.querySelector(".files").append(row);
    staged.set(file, row);
  }
  form.querySelector(".staged").hidden = !staged.size;
  form.querySelector(".primary").textContent = `Upload ${staged.size} file${staged.size === 1 ? "" : "s"}`;
}

/** Every file in what was dropped, but for the hidden ones inside folders. */
async function filesIn(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    for (const inner of batch) if (!inner.name.startsWith(".")) files.push(...(await filesIn(inner)));
  }
}

/** One request a file, so that each fails alone and stays listed with its reason. */
async function upload() {
  const fields = new FormData(form);
  const problem = form.querySelector("[role=alert]");
  problem.textContent = "Choose who may read these files.";
  problem.hidden = fields.has("tags");
  if (!problem.hidden) return;
  let sent = 0;
  for (const [file, row] of staged) {
    const state = Object.assign(row.lastElementChild, { textContent: "Uploading…", className: "hint" });
    fields.set("uploads", file);
    try {
      await post(form.action, fields);
      staged.delete(file);
      row.remove();
      sent += 1;
    } catch (error) {
      Object.assign(state, { textContent: error.message, className: "hint failed" });
    }
  }
  if (staged.size) stage([]);
  else form.reset();
  if (sent) toast(`${sent} file${sent === 1 ? " is" : "s are"} being read.`);
}

if (form) {
  on("change", "#upload [type=file]", (input) => {
    stage(input.files);
    input.value = "";
  });
  on("change", "#upload [name=tags]", (chosen) => {
    for (const other of form.querySelectorAll("[name=tags]")) {
      if (other !== chosen && [other, chosen].some((tag) => tag.matches("[data-alone]"))) other.checked = false;
    }
  });
  on("reset", "#upload", () => {
    staged.clear();
    form.querySelector(".files").replaceChildren();
    stage([]);
  });
  on("submit", "#upload", async (_, event) => {
    event.preventDefault();
    if (uploading) return;
    uploading = true;
    await upload().finally(() => (uploading = false));
    await refresh();
  });
  // A file can be dropped anywhere: one that missed the box would otherwise replace the page.
  on("dragover", "html", (_, event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.add("over");
  });
  on("dragleave", "html", (_, event) => event.relatedTarget || form.classList.remove("over"));
  on("drop", "html", async (_, event) => {
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (!items.length) return;
    event.preventDefault();
    form.classList.remove("over");
    const found = items.map((item) => (item.webkitGetAsEntry() ? filesIn(item.webkitGetAsEntry()) : [item.getAsFile()]));
    stage((await Promise.all(found)).flat());
    form.scrollIntoView({ block: "nearest" });
  });
  addEventListener("beforeunload", (event) => uploading && event.preventDefault());
}
watch();
