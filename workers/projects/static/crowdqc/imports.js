// Shows the chosen files, and refuses one past the limit before it is sent.
for (const input of document.querySelectorAll(".qc-drop input")) {
  const zone = input.parentElement;
  const caption = zone.querySelector("[data-file]");
  const prompt = [...caption.childNodes];
  input.addEventListener("dragenter", () => zone.classList.add("qc-over"));
  for (const end of ["dragleave", "drop"]) input.addEventListener(end, () => zone.classList.remove("qc-over"));
  input.addEventListener("change", () => {
    const [file] = input.files;
    const limit = Number(input.form.dataset.limit);
    const tooLarge = file?.size > limit;
    input.setCustomValidity(tooLarge ? `This file is more than the limit of ${limit / 2 ** 20} MB. Split it into parts.` : "");
    input.reportValidity();
    zone.querySelector(".errorlist")?.remove();
    zone.classList.toggle("qc-bad", tooLarge);
    zone.classList.toggle("qc-good", Boolean(file) && !tooLarge);
    caption.replaceChildren(...(file ? [file.name] : prompt));
    const name = input.form.elements.name;
    if (file && name && !zone.previousElementSibling) name.placeholder = file.name.replace(/\.[^.]*$/, "");
  });
}

// Reading a large file takes a few seconds, and a second click would upload it twice.
document.addEventListener("submit", ({ target, submitter }) => {
  if (!submitter?.dataset.busy) return;
  const label = submitter.textContent;
  const show = (busy) => {
    submitter.textContent = busy ? submitter.dataset.busy : label;
    submitter.disabled = busy;
    target.querySelector("progress")?.toggleAttribute("hidden", !busy);
  };
  show(true);
  addEventListener("pageshow", () => show(false), { once: true });
});
