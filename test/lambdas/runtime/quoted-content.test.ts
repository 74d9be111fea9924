import * as fc from 'fast-check';
import { withoutQuotedContent } from '../../../lambdas/runtime/quoted-content.ts';

test.each([
  [
    'spec.template: Invalid value: core.PodTemplateSpec{Env:[]core.EnvVar{{Name:"A", Value:"x}: y"}}, P:(*int64)(nil)}: field is immutable',
    'spec.template: Invalid value: ***: field is immutable',
  ],
  [
    '[a: Invalid value: map[string]interface {}{"k":"v"}: no, b: Duplicate value: "http", c: Not found: "data"]. Mend it',
    '[a: Invalid value: ***: no, b: Duplicate value: ***, c: Not found: ***]. Mend it',
  ],
  [
    'spec.type: Unsupported value: "Secret": supported values: "ClusterIP"',
    'spec.type: Unsupported value: ***: supported values: "ClusterIP"',
  ],
  [
    '"web" is invalid: a: Invalid value: "web": "web" is taken',
    '"web" is invalid: a: Invalid value: ***: *** is taken',
  ],
  ['port: Invalid value: 70000: must be lower', 'port: Invalid value: 70000: must be lower'],
  ['id: Invalid value: 83749201: must be lower', 'id: Invalid value: ***: must be lower'],
  ['.data.pin: expected string, got &value.valueUnstructured{Value:1234}', '.data.pin: expected string, got ***'],
  ['.spec.env: expected list, got &{map[a:b c:d]}. Mend it', '.spec.env: expected list, got ***. Mend it'],
  [
    'spec: Forbidden: pod updates may not change fields\n\u00a0 core.PodSpec{\n-\u00a0\tValue: "a",\n+ \tValue: "b",\n  }\n && next',
    'spec: Forbidden: pod updates may not change fields && next',
  ],
  [
    'spec: Forbidden: spec is immutable\n@@ -1,2 +1,2 @@\n- "a"\n+ "b"\n. Mend it',
    'spec: Forbidden: spec is immutable. Mend it',
  ],
  [`Object 'Kind' is missing in '{"data":{"a":"it's"}}'`, "Object 'Kind' is missing in ***"],
  ['a: Invalid value: {"env":[{"value":"cut sho', 'a: Invalid value: ***'],
  ['a: Invalid value: "cut: sho', 'a: Invalid value: ***'],
])('%j loses its content, once and for all', (text, clean) => {
  expect(withoutQuotedContent(text)).toBe(clean);
  expect(withoutQuotedContent(clean)).toBe(clean);
});

test.each([
  'metadata.name: Invalid value: "Bad_Name": a lowercase RFC 1123 subdomain',
  '.spec.replicas: expected numeric (int or float), got string',
  'spec: Forbidden: updates to statefulset spec are forbidden. Set Recreate: true',
])('%j stays', (text) => expect(withoutQuotedContent(text)).toBe(text));

test('nothing is left of any JSON value', () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.constantFrom('Invalid value: ', '": ', '\\', 'Forbidden: x\n+'), (value, trap) => {
      const text = `a: Invalid value: ${JSON.stringify({ value, trap })}: no`;
      expect(withoutQuotedContent(text)).toBe('a: Invalid value: ***: no');
    }),
    { seed: 13, numRuns: 500 },
  );
});
