// Import files, in pieces.
const PIECE_BYTES = 45000; // In base64, just under the host's 64 KiB for one call.
const nextUpload = inTurn();

// It stands outside the page, which may be drawn again while the browser's dialog is open.
const fileInput = document.body.appendChild(h("input", { type: "file", multiple: true, hidden: true }));
fileInput.onchange = () => {
  const [files, at] = [[...fileInput.files], place];
  fileInput.value = "";
  nextUpload(() => importFiles(files, at));
};
const importButton = () => button(words.import, () => fileInput.click());

async function importFiles(files, at) {
  const reports = [], failures = [];
  let preset;
  notify("refused", "");
  for (const file of files) {
    try {
      const result = await sendFile(file, at.scene);
      reports.push(result.answer);
      failures.push(...result.refused);
      preset = result.preset ?? preset;
    } catch (error) {
      failures.push(`✗ ${file.name}: ${error.message}`);
    }
    notify("refused", failures.join("\n"), { isError: true });
  }
  notify("progress", "");
  notify("answer", reports.join("\n\n"));
  // Whoever has moved on meanwhile is left where they are.
  await nextDrawing(() => {
    if (preset && place === at) place = { ...place, tab: "preset", preset, part: undefined };
  });
  await refresh();
}

async function sendFile(file, scene) {
  let offset = 0, result;
  do {
    notify("progress", `${file.name} ${Math.floor((100 * offset) / (file.size || 1))}%`);
    const bytes = new Uint8Array(await file.slice(offset, offset + PIECE_BYTES).arrayBuffer());
    const data = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    result = await call("change", "upload", { scene, name: file.name, size: file.size, offset, data });
  } while ((offset += PIECE_BYTES) < file.size);
  while (result.progress) { // A long import goes on between calls.
    notify("progress", `${file.name} ${result.progress}`);
    result = await call("change", "upload", { scene, name: file.name, size: file.size, offset: file.size, data: "" });
  }
  return result;
}
