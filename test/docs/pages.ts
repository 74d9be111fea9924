import { readFileSync } from 'node:fs';

/** The text of each fenced block in that language. */
export const blocksOf = (page, language) =>
  [...readFileSync(`docs/${page}`, 'utf8').matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(
    ([, text]) => text,
  );
