import { distance } from 'fastest-levenshtein';

/** A clause to end a message with, or nothing when no name is close. */
export function didYouMean(given: string, known: Iterable<string>): string {
  const isClose = (name: string): boolean =>
    Math.abs(name.length - given.length) <= 2 &&
    distance(name.toLowerCase(), given.toLowerCase()) <= Math.min(2, name.length / 3);
  const meant = [...known].find(isClose);
  return meant ? `: did you mean ${meant}?` : '';
}
