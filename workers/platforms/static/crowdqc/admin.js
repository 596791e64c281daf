// A list's filters apply as soon as one is chosen.
for (const choice of document.querySelectorAll("form[data-filters] select")) {
  choice.addEventListener("change", () => choice.form.requestSubmit());
}

// Follows each running job on the page, and reloads the page when it ends.
for (const box of document.querySelectorAll("[data-job]")) {
  let typing = false;
  document.addEventListener("input", () => (typing = true));
  const timer = setInterval(async () => {
    const reply = await fetch(box.dataset.job).catch(() => null);
    if (!reply?.ok || reply.redirected) return;
    const job = await reply.json();
    if (job.progress) box.querySelector("progress").value = job.progress;
    if (job.step) box.querySelector("[data-step]").textContent = job.step;
    if (!job.finished) return;
    clearInterval(timer);
    // A reload would throw away what the operator has entered.
    if (typing) box.firstElementChild.textContent = "Finished. Reload the page to see the result.";
    else location.replace(location.pathname + location.search);
  }, 700);
}
