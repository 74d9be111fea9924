// The CDK's file assets. The asset manifests beside a template say which local file goes to which S3 key.
import { existsSync, readdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import * as z from 'zod/mini';
import { readJson } from './files.ts';

export interface Asset {
  path: string;
  /** The path is a folder, which the CDK uploads as a zip. */
  isZipped: boolean;
}

const fileSchema = z.object({
  source: z.object({ path: z.optional(z.string()), packaging: z.optional(z.string()) }),
  destinations: z.record(z.string(), z.object({ objectKey: z.string() })),
});
const manifestSchema = z.object({ files: z.optional(z.record(z.string(), fileSchema)) });

/** The asset that a URL names, in whichever bucket, for a template in `folder`. */
export function findAsset(folder: string, url: string): Asset | undefined {
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.assets.json')) : [];
  for (const name of names) {
    for (const { source, destinations } of Object.values(readJson(join(folder, name), manifestSchema).files ?? {})) {
      if (source.path && Object.values(destinations).some(({ objectKey }) => url.endsWith(`/${objectKey}`))) {
        return {
          path: isAbsolute(source.path) ? source.path : join(folder, source.path),
          isZipped: source.packaging === 'zip',
        };
      }
    }
  }
  return undefined;
}
