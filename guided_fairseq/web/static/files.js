// Reads a text file as people save it.

const MOST_BYTES_A_CHARACTER = 4;

export async function readTextFile(file, maxCharacters) {
  if (file.size > MOST_BYTES_A_CHARACTER * maxCharacters) {
    const limit = maxCharacters.toLocaleString("en");
    throw new Error(`${file.name} is too large. An article can have ${limit} characters.`);
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2)] ?? "utf-8";
  const notText = new Error(`${file.name} is not plain text in UTF-8. Paste its text instead.`);
  let text;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw notText;
  }
  if (text.includes("\0") || /^(%PDF-|\{\\rtf)/.test(text)) throw notText;
  return text;
}
