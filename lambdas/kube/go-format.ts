/** A float as Go's `%g` writes it: with an exponent of at least two digits below 1e-4 and from `exponentFrom` up. */
export function formatGoFloat(value: number, exponentFrom: number): string {
  if (Object.is(value, -0)) return '-0';
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-4 && size < exponentFrom)) return String(value);
  return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
}
