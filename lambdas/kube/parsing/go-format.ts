/** A float as Go's `%g` writes it: with an exponent of at least two digits below 1e-4 and from 1e6 up. */
export function formatGoFloat(value: number): string {
  if (Object.is(value, -0)) return '-0';
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-4 && size < 1e6)) return String(value);
  return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
}
