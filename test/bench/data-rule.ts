// `npm run data-rule -- <folder>`: prints the error rates of docs/data.md, for the CRDs in the files under that folder.
import { existsSync, globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { textAt } from '../../lambdas/kube/fields.ts';
import { CRD, groupKind, type KubeObject } from '../../lambdas/kube/object.ts';
import { objectsOfText } from '../../lambdas/kube/parsing/documents.ts';
import { schemaInCrd } from '../../lambdas/kube/schema/open-api-schema.ts';
import { dataIn } from '../../lambdas/state/deletion/data-kinds.ts';

type Labels = Record<string, { unseen: boolean; kinds: Record<string, string> }>;
type Case = { type: string; operator: string; unseen: boolean; holdsData: boolean; keptAs: string | undefined };

const folder = process.argv[2];
if (!folder || !existsSync(folder)) {
  console.error('Name a folder of CRDs. test/bench/data-labels.yaml says where each operator publishes its own');
  process.exit(2);
}

const crds = new Map<string, KubeObject>();
for (const file of globSync('**/*.{yaml,yml,json}', { cwd: folder })) {
  for (const object of objectsOfText(readFileSync(join(folder, file), 'utf8'), file)) {
    if (groupKind(object) === CRD)
      crds.set(`${textAt(object, 'spec.names.kind')}.${textAt(object, 'spec.group')}`, object);
  }
}

const labels: Labels = parse(readFileSync(new URL('data-labels.yaml', import.meta.url), 'utf8'));
const cases: Case[] = [];
let missing = 0;
for (const [operator, { unseen, kinds }] of Object.entries(labels)) {
  for (const [group, names] of Object.entries(kinds)) {
    for (const name of names.split(' ')) {
      const kind = name.replace('*', '');
      const crd = crds.get(`${kind}.${group}`);
      // A CRD does not say whether its controller sets a finalizer, so each is taken to.
      const object = { apiVersion: `${group}/v1`, kind, metadata: { finalizers: [`${group}/finalizer`] }, spec: {} };
      const keptAs = crd && dataIn(object, schemaInCrd(crd))?.what;
      if (crd) cases.push({ type: groupKind(object), operator, unseen, holdsData: name !== kind, keptAs });
      else missing++;
    }
  }
}
if (cases.length === 0) {
  console.error(`${folder} holds none of the labelled CRDs`);
  process.exit(1);
}

const isWrong = ({ holdsData, keptAs }: Case): boolean => holdsData !== (keptAs !== undefined);
const rate = (some: Case[]): string => {
  const wrong = some.filter(isWrong).length;
  return `${wrong} of ${some.length} (${((100 * wrong) / (some.length || 1)).toFixed(1)}%)`;
};
for (const { type, keptAs } of cases.filter(isWrong))
  console.log(`${type}: ${keptAs ? `kept as ${keptAs}` : 'deleted'}`);
console.log('\n| Operators | Data, but deleted | No data, but kept |\n|---|---|---|');
for (const [unseen, some] of Map.groupBy(cases, (one) => one.unseen)) {
  const title = `${new Set(some.map(({ operator }) => operator)).size} ${unseen ? 'unseen' : 'that shaped the rule'}`;
  const [data, rest] = [true, false].map((holdsData) => some.filter((one) => one.holdsData === holdsData));
  console.log(`| ${title} | ${rate(data)} | ${rate(rest)} |`);
}
console.log(`\n${missing} labelled kinds are not in the folder, and ${crds.size - cases.length} in it have no label.`);
