// A button with data-copy="ID" copies that input. Over plain HTTP there is no clipboard, so it selects it.
addEventListener("click", async ({ target }) => {
  const input = document.getElementById(target.dataset.copy);
  if (!input) return;
  input.select();
  await navigator.clipboard?.writeText(input.value);
  target.textContent = navigator.clipboard ? "Copied" : "Selected";
});
