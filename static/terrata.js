// @ts-check
// Conveniences only: every page works without this file.

/** @param {Element} snippet */
function addCopyButton(snippet) {
  const text = snippet.textContent ?? "";
  const button = document.createElement("button");
  button.type = "button";
  button.textContent = "Copy";
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      // Over plain HTTP there is no clipboard access, so leave the text selected.
      getSelection()?.selectAllChildren(snippet.children[0]);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  snippet.append(button);
}

/**
 * Refuses what the server would, while the browser still has all of it.
 * @param {HTMLFormElement} form
 * @param {SubmitEvent} event
 */
function checkSize(form, event) {
  const size = new Blob([...new FormData(form).values()]).size;
  const notice = form.querySelector(".too-large");
  if (!(notice instanceof HTMLElement)) return;
  notice.hidden = size <= Number(form.dataset.largest);
  if (notice.hidden) return;
  event.preventDefault();
  notice.scrollIntoView({ block: "nearest" });
}

/** @param {HTMLFormElement} form */
function enhancePasteForm(form) {
  form.addEventListener("submit", (event) => checkSize(form, event));
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  const file = form.elements.namedItem("file");
  if (!(file instanceof HTMLInputElement)) return;
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    form.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => form.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    file.files = event.dataTransfer.files;
    form.requestSubmit();
  });
}

/**
 * The server makes a repeated form harmless too, but can't tell which of several replicas had the first.
 * @param {HTMLFormElement} form
 */
function ignoreDoubleClicks(form) {
  form.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target instanceof HTMLButtonElement) event.preventDefault();
  });
}

document.querySelectorAll(".snippet").forEach(addCopyButton);
for (const form of document.forms) {
  if (form.classList.contains("paste")) enhancePasteForm(form);
  if (form.method === "post") ignoreDoubleClicks(form);
}
