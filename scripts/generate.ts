// Rewrites the committed files that are made from the source. Tests fail while one is stale.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { generatedTemplates } from '../cdk/templates/index.ts';
import { CDK_PAGE, withConstructReference } from './construct-reference.ts';

for (const [name, text] of Object.entries(generatedTemplates())) {
  await writeFile(join(import.meta.dirname, '../templates', name), text);
}
await writeFile(CDK_PAGE, withConstructReference(await readFile(CDK_PAGE, 'utf8')));
