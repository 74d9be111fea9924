// Writes dist/. Name parts to build only those: `npm run build -- lambdas cli`.

import { buildCli, buildLambdas } from './bundles.ts';
import { buildConstructs } from './constructs.ts';
import { buildHelmLayer } from './helm-layer.ts';
import { buildSchemas } from './schemas.ts';

const PARTS: Record<string, () => Promise<unknown>> = {
  lambdas: buildLambdas,
  cli: buildCli,
  cdk: buildConstructs,
  layer: buildHelmLayer,
  schemas: buildSchemas,
};

const named = process.argv.slice(2);
await Promise.all(
  (named.length > 0 ? named : Object.keys(PARTS)).map((name) => {
    const part = PARTS[name];
    if (!part) throw new Error(`Unknown part "${name}". Choose from: ${Object.keys(PARTS).join(', ')}`);
    return part();
  }),
);
