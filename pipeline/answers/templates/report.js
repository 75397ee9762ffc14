const typeInput = document.getElementById("type");
const scoreInput = document.getElementById("score");
const sentences = [...document.querySelectorAll("#sentences li")];

function applyFilters() {
  const lowest = Number(scoreInput.value);
  for (const sentence of sentences) {
    sentence.hidden = true;
    for (const mark of sentence.querySelectorAll("mark")) {
      const isWanted =
        (!typeInput.value || mark.dataset.type === typeInput.value) &&
        Number(mark.dataset.score) >= lowest;
      mark.classList.toggle("off", !isWanted);
      if (isWanted) sentence.hidden = false;
    }
  }
  const shown = sentences.filter((sentence) => !sentence.hidden).length;
  document.getElementById("score-shown").textContent = lowest.toFixed(2);
  document.getElementById("shown").textContent = `${shown} of ${sentences.length} sentences`;
}

typeInput.addEventListener("input", applyFilters);
scoreInput.addEventListener("input", applyFilters);
applyFilters();
