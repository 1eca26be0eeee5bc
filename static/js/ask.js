// Only HTML that the server rendered is ever inserted as HTML; all else goes in as text.
import { events, post } from "./requests.js";

const form = document.getElementById("ask");
const turns = document.getElementById("turns");
const submit = form.querySelector("button.primary");

// What is under way once each stage has finished.
const NEXT = {
  start: "Searching the documents…",
  decompose: "Searching the documents…",
  search: "Reading the best passages…",
  read: "Judging whether they answer…",
  gate: "Picking out the facts…",
  extract: "Checking each quote against its source…",
  quotes: "Verifying each statement…",
  verify: "Writing from the verified facts…",
  write: "Checking that every part is answered…",
  completeness: "Looking for sources that disagree…",
};

const copyOf = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

function failure(message) {
  const notice = copyOf("failure");
  notice.firstElementChild.textContent = message;
  return notice;
}

async function ask(body) {
  const turn = copyOf("turn");
  const reply = turn.querySelector(".reply");
  turn.querySelector(".question").textContent = body.get("question");
  turns.append(turn);
  document.getElementById("welcome").hidden = true;
  document.getElementById("restart").hidden = false;
  submit.disabled = true;
  try {
    await follow(await post(form.action, body), reply);
    form.elements.question.placeholder = "Ask a follow-up, or something new";
  } catch (error) {
    const notice = failure(error.message);
    const offer = notice.querySelector("[data-as-quotes]");
    offer.hidden = error.cause !== "llm_unavailable";
    offer.addEventListener("click", () => {
      body.set("format", "quotes");
      turn.remove();
      ask(body);
    });
    reply.replaceChildren(notice);
  }
  submit.disabled = false;
  turn.scrollIntoView({ block: "start" });
}

async function follow(response, reply) {
  const stage = reply.querySelector(".stage");
  for await (const [name, data] of events(response)) {
    if (name === "stage") stage.textContent = NEXT[data.name] ?? stage.textContent;
    if (name === "token") reply.querySelector(".prose").append(data.text);
    if (name === "error") throw new Error(data.detail, { cause: data.code });
    if (name === "answer") {
      form.elements.conversation.value = data.conversation;
      reply.innerHTML = data.html;
      reply.querySelectorAll(".context").forEach(revealMark);
      return;
    }
  }
  throw new Error("The connection was lost before the answer was complete. Ask again.");
}

function revealMark(context) {
  const mark = context.querySelector("mark");
  const offset = mark ? mark.getBoundingClientRect().bottom - context.getBoundingClientRect().top : 0;
  if (offset > context.clientHeight) context.scrollTop = offset - context.clientHeight / 2;
}

async function showFound(button) {
  button.disabled = true;
  try {
    const response = await post(button.dataset.found, new FormData(form));
    button.closest(".refusal").insertAdjacentHTML("afterend", await response.text());
    button.remove();
  } catch (error) {
    button.after(failure(error.message));
    button.disabled = false;
  }
}

async function copyCommand(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  // The clipboard API exists only on https and localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(code.textContent);
  else document.execCommand("copy");
  button.textContent = "Copied";
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (submit.disabled || !form.elements.question.value.trim()) return;
  const body = new FormData(form);
  form.elements.question.value = "";
  ask(body);
});
form.elements.question.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    form.requestSubmit();
  }
});
form.elements.triage.addEventListener("change", ({ target }) => {
  document.getElementById("triage-banner").hidden = !target.checked;
});
turns.addEventListener("click", ({ target }) => {
  if (target.matches("[data-found]")) showFound(target);
  if (target.matches("[data-copy]")) copyCommand(target);
});
