// GetTemplate gives a question mark for each character outside ASCII.

/** Alone at the start of a value, YAML would take it for syntax. A real `? key` has its `: value` on the next line. */
const READS_AS_SYNTAX = /\?(?<=(?:^|\\n|[:-] |[[{,]) *\?)(?=\s|$|\\n)(?!.*\n *: )/gm;

/** The deployed template's text, which then parses as it did when it was deployed. */
export function markLostCharacters(text: string): string {
  return text.replace(READS_AS_SYNTAX, '\uFFFD');
}

export function isSameButForLost(deployed: string, other: string): boolean {
  // Whether a character of two UTF-16 units gives one mark or two is not documented.
  const blurred = (text: string): string => text.replace(/[?\P{ASCII}]+/gu, '?');
  return deployed === other || (/[?\uFFFD]/.test(deployed) && blurred(deployed) === blurred(other));
}
