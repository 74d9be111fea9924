import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import * as z from 'zod';
import { CONTRACTS, contractOf } from '../../lambdas/contract/index.ts';
import { ROUTES } from '../../lambdas/contract/routing.ts';
import { REFERENCE_FILE, renderReference } from '../../scripts/reference.ts';
import { schemaOf } from '../../scripts/schemas.ts';

test('docs/reference.md is what `npm run generate` writes', () => {
  expect(readFileSync(REFERENCE_FILE, 'utf8')).toBe(renderReference());
});

test('every type has a contract, and every property a description', () => {
  expect(CONTRACTS.flatMap(({ types }) => types).sort()).toEqual(Object.keys(ROUTES).sort());
  const fields = CONTRACTS.flatMap((contract) => Object.entries(schemaOf(contract).properties));
  expect(fields.filter(([, field]) => !field.description)).toEqual([]);
});

test.each([
  ['Custom::KubeManifest', { Manifest: { kind: 'ConfigMap' }, Wait: true, TimeoutMinutes: 0.5, Stray: 1 }, true],
  ['Custom::KubeManifest', { Manifest: 'kind: ConfigMap', Wait: 'false', TimeoutMinutes: '10' }, true],
  ['Custom::KubeManifest', { Manifest: 7 }, false],
  ['Custom::KubeManifest', { OnDelete: 'Keep' }, false],
  ['Custom::KubeManifest', { HttpProxy: 'http://proxy' }, false],
  ['Custom::KubeGet', { Name: 'svc/web', JsonPath: '{.spec}' }, true],
  ['Custom::KubeGet', { Name: 'svc/web' }, false],
])('the JSON schema of %s takes %j: %s', (type, properties, isValid) => {
  const schema = z.fromJSONSchema(JSON.parse(JSON.stringify(schemaOf(contractOf(type)))));
  expect(schema.safeParse(properties).success).toBe(isValid);
});
