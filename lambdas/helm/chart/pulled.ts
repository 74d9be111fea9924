// What a chart's source gives.
import { download, type SizeLimit } from '../../aws/download.ts';
import { MIB } from '../../contract/limits.ts';
import type { Scope } from '../../runtime/resource.ts';
import { CHART_LIMIT } from './archive.ts';
import type { Credentials } from './credentials.ts';

const PROVENANCE: SizeLimit = { what: 'the provenance file', maxBytes: MIB };

export interface Pulled {
  bytes: Buffer;
  /** What the source offers it as, where it says so. */
  name?: string;
  version?: string;
  /** Fetched only when it is to be checked. */
  provenance(): Promise<Buffer>;
}

export async function pullArchive(scope: Scope, url: string, credentials: Credentials): Promise<Pulled> {
  // The query may be what lets us in. A key in S3 has none.
  const beside = url.startsWith('s3://') ? `${url}.prov` : url.replace(/(?=[?#])|$/, '.prov');
  return {
    bytes: await download(scope, url, { ...CHART_LIMIT, ...credentials }),
    provenance: () => download(scope, beside, { ...PROVENANCE, ...credentials }),
  };
}
