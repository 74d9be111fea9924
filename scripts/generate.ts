// Rewrites the committed files that are made from the source. Tests fail while one is stale.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { generatedTemplates } from '../cdk/templates/index.ts';
import { COMMANDS_PAGE, renderCommandReference } from './command-reference.ts';
import { CONSTRUCTS_PAGE, renderConstructReference } from './construct-reference.ts';

for (const [name, text] of Object.entries(generatedTemplates())) {
  await writeFile(join(import.meta.dirname, '../templates', name), text);
}
await writeFile(CONSTRUCTS_PAGE, renderConstructReference());
await writeFile(COMMANDS_PAGE, await renderCommandReference());
