// Each step of the runbook in docs/operations.md. What CloudFormation itself does for a step is played by hand.
import { expect, test } from '@jest/globals';
import { configMap } from '../command.ts';
import { Chart, harness, newStack } from './support.ts';

const DENIED = { status: 400, body: { kind: 'Status', message: 'admission webhook "policy" denied the request' } };

/** A policy refuses the old content, just when a sibling's failure makes the stack go back to it. */
async function failRollback() {
  const made = await newStack();
  const { api, manifest, deploy, status } = made;
  const settings = (mode) => manifest(configMap('settings', { mode }));
  await deploy({ Settings: settings('old') });
  api.hook = ({ method, body }) => (method === 'PATCH' && body.includes('"mode":"old"') ? DENIED : undefined);
  const Broken = { ...manifest(configMap('Not a name')), DependsOn: 'Settings' };
  await deploy({ Settings: settings('new'), Broken }, /UPDATE_ROLLBACK_FAILED/);
  const found = await status();
  expect(found).toMatchObject({ code: 1, status: 'UPDATE_ROLLBACK_FAILED' });
  expect(found.resources.find(({ resource }) => resource === 'Settings').reason).toMatch(/settings.*denied/);
  return { ...made, settings, mode: () => made.kubectl('get', 'cm/settings', '-o', 'jsonpath={.data.mode}') };
}

test.concurrent('UPDATE_ROLLBACK_FAILED: mend the cause, and continue', async () => {
  const { api, stack, status, mode } = await failRollback();
  api.hook = undefined;
  expect(await stack.rollBack()).toBeUndefined();
  await stack.cleanUp();
  expect(await status()).toMatchObject({ code: 0, status: 'UPDATE_ROLLBACK_COMPLETE' });
  expect(await mode()).toBe('old');
});

test.concurrent('UPDATE_ROLLBACK_FAILED: skip the resource, see the drift, and deploy a change to it', async () => {
  const { stack, cli, deploy, settings, mode } = await failRollback();
  await stack.cleanUp();
  stack.status = 'UPDATE_ROLLBACK_COMPLETE';
  // The policy still refuses the stack's content: that is why the resource was skipped.
  expect(await cli('drift')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/would be refused: .*denied.*\n- +data.mode: "old"\n\+ +data.mode: "new"/),
  });
  await deploy({ Settings: settings('mended') });
  expect(await mode()).toBe('mended');
});

async function failDelete() {
  const made = await newStack();
  const held = { ...configMap('held'), metadata: { name: 'held', finalizers: ['example.com/hold'] } };
  await made.deploy({ App: made.manifest(held, { TimeoutMinutes: 0.1 }) });
  expect((await made.stack.delete()).status).toBe('DELETE_FAILED');
  const found = await made.status();
  expect(found).toMatchObject({ code: 1, unwell: [{ diagnosis: expect.stringContaining('example.com/hold') }] });
  const release = () => made.kubectl('patch', 'cm/held', '--type=merge', '-p', '{"metadata":{"finalizers":null}}');
  return { ...made, found, release };
}

const configMapsLeft = async (kubectl) =>
  (await kubectl('get', 'cm', '-o', 'name')).replace('configmap/kube-root-ca.crt\n', '');

/** `--retain-resources`: CloudFormation sends these no event. */
function retainAll(stack) {
  for (const resource of stack.resources.values()) resource.deletionPolicy = 'Retain';
  return stack.delete();
}

test.concurrent('DELETE_FAILED: remove what holds the object, and delete again', async () => {
  const { stack, kubectl, release } = await failDelete();
  await release();
  expect((await stack.delete()).status).toBe('DELETE_COMPLETE');
  expect(await configMapsLeft(kubectl)).toBe('');
});

test.concurrent('DELETE_FAILED: retain the resource, and clean up by hand', async () => {
  const { stack, kubectl, found, release } = await failDelete();
  expect((await retainAll(stack)).status).toBe('DELETE_COMPLETE');
  expect(await kubectl('get', 'cm', '-l', found.selectors[0], '-o', 'name')).toBe('configmap/held\n');
  await release();
  await kubectl('delete', 'cm', found.resources[0].inventory.split('/')[2]);
  expect(await configMapsLeft(kubectl)).toBe('');
});

test.concurrent('a cluster that EKS no longer has: the stack deletes', async () => {
  const { api, stack, manifest, deploy, status } = await newStack();
  await deploy({ App: manifest(configMap('a')) });
  harness.aws.goneClusters.add(api.access.ClusterName);
  expect(await status()).toMatchObject({
    code: 2,
    resources: [{ error: expect.stringContaining('EKS has no cluster') }],
  });
  expect((await stack.delete()).status).toBe('DELETE_COMPLETE');
});

test.concurrent('a cluster that shuts us out: the Delete fails, and the resource can be retained', async () => {
  const { api, stack, manifest, deploy } = await newStack();
  await deploy({ App: manifest(configMap('a')) });
  api.hook = () => ({ status: 401, body: { kind: 'Status', message: 'Unauthorized' } });
  expect(await stack.delete()).toMatchObject({
    status: 'DELETE_FAILED',
    reason: expect.stringContaining('Nothing proves'),
  });
  expect((await retainAll(stack)).status).toBe('DELETE_COMPLETE');
});

test.concurrent('a new cluster of the old name: an update of each resource fills it, one that adopted too', async () => {
  const { manifest, resource, kubectl, deploy, status } = await newStack();
  const resources = (Triggers) => ({
    App: manifest(configMap('a'), { Triggers, Adopt: Triggers > 9 ? 'Required' : false }),
    Web: resource('HelmRelease', { Name: 'web', Chart, Triggers, Adopt: Triggers > 9 ? 'Required' : false }),
  });
  await deploy(resources(9));
  await deploy(resources(10));
  await kubectl('delete', 'cm,secret,deploy,svc', '--all');
  expect(await status()).toMatchObject({ code: 1, unwell: [{ health: 'missing' }, { reason: 'it is not installed' }] });
  await deploy(resources(11));
  expect(await status()).toMatchObject({
    code: 0,
    unwell: [],
    resources: [{ objects: { length: 1 } }, { objects: { length: 4 } }],
  });
});

test.concurrent('an imported stack that was edited by hand: drift says what an update mends, and what it leaves', async () => {
  const { manifest, kubectl, deploy, cli } = await newStack();
  await kubectl('create', 'service', 'clusterip', 'web', '--tcp=80');
  await kubectl('create', 'configmap', 'settings');
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { ports: [{ port: 80 }] } };
  const resources = (TimeoutMinutes) => ({
    App: manifest([service, configMap('settings')], { Adopt: 'Required', TimeoutMinutes }),
  });
  await deploy(resources(10));
  await kubectl('delete', 'service/web');
  await kubectl('label', 'cm/settings', 'incident=42');
  const added = /\+ +metadata.labels.incident: "42" \(added by kubectl-label\)\n\nAn update will not remove/;
  expect((await cli('drift')).stdout).toMatch(new RegExp(`DELETED Service.*${added.source}`, 's'));
  await deploy(resources(11));
  const { stdout } = await cli('drift');
  expect(stdout).toMatch(added);
  expect(stdout).not.toContain('Service');
  await kubectl('label', 'cm/settings', 'incident-');
  expect((await cli('drift')).code).toBe(0);
});
