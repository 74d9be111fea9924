import * as fc from 'fast-check';
import { helmRelease } from '../../../lambdas/contract/helm-release.ts';
import { validate } from '../../../lambdas/contract/validate.ts';
import { isTarget, parsePatches, patched } from '../../../lambdas/helm/post-render/patches.ts';
import { linesOf } from '../../../lambdas/helm/release/documents.ts';
import { readYaml } from '../../../lambdas/kube/parsing/yaml/read.ts';

const WEB = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', namespace: 'shop' },
  spec: { word: 'canary' },
};
const entry = (more) => ({ Target: 'Deployment/web', Patch: {}, PatchType: 'strategic', ...more });

test.each([
  ['Deployment/web', true],
  ['deployment.apps/shop/web', true],
  ['Deployment/other/web', false],
  ['Deployment/we', false],
  [{ Kind: 'Deployment' }, true],
  [{ Kind: 'Deployment', Name: '', Group: 'apps', ApiVersion: 'apps/v1' }, true],
  [{ Kind: 'Deployment', Group: 'example.com' }, false],
  [{ Kind: 'Service', Name: 'web' }, false],
])('the target %j matches: %s', (Target, matches) => {
  expect(isTarget(WEB, parsePatches([entry({ Target })])[0].target)).toBe(matches);
});

test.each([
  [{ Target: 'web' }, /^Patches\[0\]\.Target must be Kind\/name/],
  [{ Target: { Name: 'web' } }, /^Patches\[0\]\.Target/],
  [{ Type: 'json' }, /^Patches\[0\] must be \{Target, Patch, PatchType\}, without Type/],
])('the entry %j is refused', (more, problem) => {
  const { problems } = validate(helmRelease, { ClusterName: 'a', Chart: 's3://a/b', Patches: [entry(more)] });
  expect(problems).toEqual([expect.stringMatching(problem)]);
});

test.each([
  [{ Patch: [{}] }, /^Patches\[0\]: With PatchType strategic, Patch must be a map/],
  [{ Patch: 'a: [' }, /^Patches\[0\]: Patch, document 1, line/],
  [{ Patch: { metadata: null } }, /leaves no apiVersion, kind or name/],
  [
    { PatchType: 'json', Patch: [{ op: 'remove', path: '/spec/gone' }] },
    /operation 1 \(remove \/spec\/gone\) does not apply[^{]*$/,
  ],
  [{ PatchType: 'json', Patch: [{ op: 'test', path: '/spec/word', value: 'x' }] }, /operation 1 \(test/],
  [{ PatchType: 'json', Patch: [{ op: 'add', path: '/__proto__/x', value: 'x' }] }, /operation 1 \(add/],
])('the patch %j fails clearly', (more, message) => {
  expect(() => patched(WEB, parsePatches([entry(more)])[0].patch, 'Patches[0]')).toThrow(message);
});

test('a patched object is written so that it reads back the same', () => {
  const words = fc.oneof(
    fc.constantFrom('yes', 'No', 'on', 'null', '~', '1', '0644', '1e3', '<<', '- a', 'a: b', ''),
    fc.string({ unit: 'binary' }),
  );
  const { map } = fc.letrec((tie) => ({
    map: fc.dictionary(words, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    value: fc.oneof(
      { maxDepth: 3 },
      words,
      fc.constantFrom(null, true, 0.5, 9007199254740993n),
      fc.array(tie('value'), { maxLength: 3 }),
      tie('map'),
    ),
  }));
  fc.assert(
    fc.property(map, (value) => {
      expect(readYaml(linesOf({ value }).join('\n'), 'text')[0].value).toEqual({ value });
    }),
    { seed: 13, numRuns: 500 },
  );
});
