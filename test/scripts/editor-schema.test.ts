import { expect, test } from '@jest/globals';
import { templateSchema } from '../../scripts/schemas.ts';

test("the editor schema offers a type's properties and values", () => {
  const { allOf } = templateSchema().properties.Resources.additionalProperties;
  const { then } = allOf.find((rule) => rule.if.properties.Type.enum.includes('Custom::Helm'));
  const { OnDelete, Chart, Manifest } = then.properties.Properties.properties;
  expect(OnDelete.anyOf[0].enum).toEqual(['Protect', 'Delete', 'Retain']);
  expect([typeof Chart.description, Manifest]).toEqual(['string', undefined]);
});
