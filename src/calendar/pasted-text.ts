/** Undoes what documents, chat programs and Chinese keyboards do to a line of ASCII. */
export function tidy(text: string): string {
  return text
    .normalize("NFKC")
    .replaceAll(/\p{Cf}/gu, "")
    .replaceAll(/[\p{Pd}−]/gu, "-")
    .replaceAll("、", ",")
    .replaceAll(/\s+/g, " ")
    .trim()
    .replace(/^["'`“‘「](.*)["'`”’」]$/, "$1")
    .trim();
}
