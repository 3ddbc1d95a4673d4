// Only one-time links need this script. The rest of it is comfort.

function signInFromLink() {
  const form = document.getElementById("sign-in");
  if (form && location.hash.startsWith("#sb.link.")) {
    form.elements.key.value = location.hash.slice(1);
    history.replaceState(null, "", location.pathname + location.search);
    form.submit();
  }
}

// A write's outcome is shown once, and is no part of a link that someone copies.
function forgetOutcome() {
  const address = new URL(location);
  if (address.searchParams.has("done")) {
    address.searchParams.delete("done");
    history.replaceState(null, "", address);
  }
}

// On a phone a row folds into a few lines, and each cell then needs its heading.
function letTablesFold() {
  for (const table of document.querySelectorAll("table")) {
    const headings = table.tHead.rows[0].cells;
    for (const cell of table.querySelectorAll("td")) {
      cell.dataset.label = headings[cell.cellIndex].textContent;
    }
    table.classList.add("folds");
  }
}

signInFromLink();
forgetOutcome();
letTablesFold();
addEventListener("hashchange", signInFromLink);

addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

addEventListener("change", ({ target }) => {
  if ("submits" in target.dataset) target.form.submit();
  if (target.dataset.bytesMax) {
    const bytes = [...target.files].reduce((sum, file) => sum + file.size, 0);
    const fits = bytes <= Number(target.dataset.bytesMax);
    target.setCustomValidity(fits ? "" : "These files are too large. Export fewer days.");
  }
});
