// Optional comforts: number keys choose an option, and a tick that is not sent yet survives a reload.
const form = document.querySelector("form[data-question]");
const options = [...form.querySelectorAll("[name=choice]")];

form.addEventListener("keydown", (event) => {
  const option = /^[1-9]$/.test(event.key) && options[event.key - 1];
  if (!option || event.ctrlKey || event.metaKey || event.altKey) return;
  option.focus();
  option.click();
});
document.querySelector(".keys").hidden = false;

form.addEventListener("change", () => history.replaceState(options.map((option) => option.checked), ""));
if (history.state) options.forEach((option, index) => (option.checked = history.state[index]));
