import coerce from 'semver/functions/coerce.js';
import parse from 'semver/functions/parse.js';
import satisfies from 'semver/functions/satisfies.js';
import { Failure } from '../../runtime/errors.ts';

const MOST_LISTED = 5;
const LONGEST_RANGE = 256;

/** As Helm picks: an exact match, else the highest in the range. Pre-releases count only if the range names one. */
export function pickVersion(available: string[], wanted: string | undefined, chart: string): string {
  if (wanted && available.includes(wanted)) return wanted;
  const newestFirst = available
    .flatMap((text) => {
      const version = parse(text, { loose: true }) ?? (/^v?\d+(\.\d+)?$/.test(text) ? coerce(text) : null);
      return version ? [{ text, version }] : [];
    })
    .sort((a, b) => b.version.compare(a.version));
  const match = newestFirst.find(({ version }) => isInRange(version.version, wanted ?? '*'));
  if (match) return match.text;
  const newest = newestFirst.slice(0, MOST_LISTED).map(({ text }) => text);
  const hint =
    newest.length > 0 ? `Set Version to one that exists; the newest are ${newest.join(', ')}` : 'Publish one';
  throw new Failure(`The chart ${chart} has no ${wanted ? `version ${wanted}` : 'stable version'}. ${hint}`);
}

/** Helm's ranges are npm's, plus commas and `!=`. */
function isInRange(version: string, range: string): boolean {
  if (range.length > LONGEST_RANGE) return false;
  return range.split('||').some((alternative) => {
    const options = { loose: true, includePrerelease: /\d-\w/.test(alternative) };
    const excluded = [...alternative.matchAll(/!=\s*([^\s,]+)/g)].map(([, other = '']) => other);
    const rest = alternative.replace(/!=\s*[^\s,]+|,/g, ' ');
    return satisfies(version, rest, options) && !excluded.some((other) => satisfies(version, other, options));
  });
}
