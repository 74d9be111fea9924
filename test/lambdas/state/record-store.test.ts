import { expect, test } from '@jest/globals';
import { INVENTORY_FORMAT } from '../../../lambdas/state/inventory-record.ts';
import { LEDGER_FORMAT } from '../../../lambdas/state/ledger.ts';
import { decodeRecord } from '../../../lambdas/state/record-store.ts';

const stored = (data) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'ns', name: 'x' }, data });

test.each([
  [INVENTORY_FORMAT, { 'inventory.json': '{"hunter2' }, /^The record in Secret\/ns\/x is damaged\. Delete it[^2]*$/],
  [INVENTORY_FORMAT, undefined, /is damaged/],
  [INVENTORY_FORMAT, { 'inventory.json': '{"version":2}' }, /newer cfn-kube\. Upgrade the provider/],
  [LEDGER_FORMAT, { ledger: btoa('{') }, /is damaged\. Delete it, and update with Adopt/],
  [LEDGER_FORMAT, { ledger: btoa('{"version":2}') }, /newer cfn-kube/],
])('a record that cannot be used says why, and does not quote itself (%#)', (format, data, message) => {
  expect(() => decodeRecord(stored(data), format)).toThrow(message);
});
