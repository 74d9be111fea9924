import { renameSync, writeFileSync } from 'node:fs';

const file = `${process.env.CFN_KUBE_COUNTS}/${process.pid}-${Math.random().toString(36).slice(2)}`;

/** Replaces what this process or test file saved before. It is renamed into place, since a kill may come at any time. */
export function saveCounts(): void {
  const counts = Object.entries(globalThis.__coverage__ ?? {}).map(([path, { s, f, b }]) => [path, { s, f, b }]);
  writeFileSync(file, JSON.stringify(Object.fromEntries(counts)));
  renameSync(file, `${file}.json`);
}
