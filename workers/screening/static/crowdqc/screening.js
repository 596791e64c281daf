// The box in the table's heading ticks every row on the page.
const all = document.querySelector("[data-tick-all]");
if (all) {
  all.hidden = false;
  all.addEventListener("change", () => {
    for (const box of document.getElementsByName("selected")) box.checked = all.checked;
  });
}
