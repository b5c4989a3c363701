// Judging without leaving the page, and keeping an open page up to date. All markup comes from the desk's templates.

const POLL_MILLISECONDS = 2000;
const TITLE = document.title;
const runState = () => byId("run-state").dataset;
const shownRun = byId("run-state")?.dataset.run;
const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
let latestPoll = 0;

function tell(...parts) {
  byId("notice").replaceChildren(...parts);
  delete byId("notice").dataset.passing;
}

// A notice that the next good answer of the desk takes away.
function tellForNow(text) {
  if (byId("notice").textContent !== text) tell(text);
  byId("notice").dataset.passing = "";
}

const problemOf = (answer) => answer.getElementById("problem")?.textContent ?? "The desk refused that.";

function showCount() {
  const waiting = Number(runState().toCheck);
  document.title = waiting && byId("queue") ? `(${waiting}) ${TITLE}` : TITLE;
}

// Marks change in place, so that no alert moves under the pointer. Only a new run puts the queue in order again.
async function poll() {
  const own = ++latestPoll;
  const alerts = all("[data-alert]").map(({ dataset }) => dataset.alert).join(" ");
  try {
    const response = await fetch(`/changes?${new URLSearchParams({ seen: runState().version, alerts })}`);
    const answer = await parse(response);
    if (own !== latestPoll) return;
    if (!response.ok) return tellForNow(`This page may be out of date. ${problemOf(answer)}`);
    for (const part of [...answer.body.children]) {
      if (!byId(part.id)?.isEqualNode(part)) byId(part.id)?.replaceWith(part);
    }
  } catch {
    return tellForNow("The desk does not answer, so this page may be out of date.");
  }
  if ("passing" in byId("notice").dataset) tell();
  showCount();
  if (runState().run !== shownRun) showNewRun();
}

function showNewRun() {
  const isTyping = document.activeElement.matches("input:not([type=range]), select, textarea") && document.hasFocus();
  if (byId("queue") && !isTyping) location.reload();
  else if (!byId("notice").textContent) tell("A new run has ended. ", html("a", { href: location.pathname + location.search }, "Show it"));
}

async function judge(event) {
  event.preventDefault();
  const { target: form, submitter } = event;
  const body = new URLSearchParams(new FormData(form, submitter));
  try {
    const response = await fetch(submitter.formAction, { method: "POST", body, redirect: byId("queue") ? "manual" : "follow" });
    const answer = await parse(response);
    if (!response.ok && response.type !== "opaqueredirect") return tell(`Not recorded. ${problemOf(answer)}`);
    byId("offer")?.replaceWith(answer.getElementById("offer"));
  } catch {
    return tell("Not recorded: the desk does not answer.");
  }
  if (form.note) form.note.value = "";
  tell();
  poll();
}

if (shownRun) {
  for (const form of all("form.judge")) form.addEventListener("submit", judge);
  setInterval(poll, POLL_MILLISECONDS);
  addEventListener("pageshow", poll);
}
