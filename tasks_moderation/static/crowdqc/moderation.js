// One key for each decision. A key only presses the control that names it, so the pages work without this.
let leaving = false;

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.closest("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  // A key held down, or pressed twice, must not decide on a posting that nobody has seen.
  if (event.repeat || leaving) return;
  // The key's position counts where the layout gives no Latin letter or digit without Shift.
  const position = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1];
  const name = (/^[a-z0-9]$/i.test(event.key) ? event.key : event.shiftKey ? "" : position)?.toLowerCase();
  const control = name && document.querySelector(`[data-key="${name}"]`);
  if (!control) return;
  event.preventDefault();
  control.focus({ preventScroll: true });
  control.click();
});

document.addEventListener("submit", (event) => {
  if (leaving) event.preventDefault();
  leaving = true;
});
window.addEventListener("pageshow", () => (leaving = false));
