// The notice of a first start follows its progress.
import { byId } from "./page.js";

const notice = byId("starting");

async function refresh() {
  const response = await fetch(notice.dataset.address).catch(() => null); // tried again below
  if (response?.ok) notice.innerHTML = await response.text();
  if (notice.querySelector("[data-busy]")) setTimeout(refresh, 1500);
}

setTimeout(refresh, 1500);
