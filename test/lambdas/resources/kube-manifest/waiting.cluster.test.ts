import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { listen, respondWith } from '../../../../cli/sandbox/http.ts';
import { eventually, fails, startHarness, succeeds, unique } from '../../../support/index.ts';
import { configMap, deployment, job, widgets } from './objects.ts';

// The shortest function timeout that we support, so that every long wait crosses steps and hand-overs.
const h = await startHarness({ timeoutSeconds: 20 });
// Its worker gets killed, which must not hit the other tests.
const own = await startHarness();
const { ca, certFile, keyFile } = h.sandbox.description;

/** Runs `work` in a namespace whose ConfigMaps go to a webhook. `verdict` gives its response, or nothing while it is down. */
async function withWebhook(verdict, work) {
  const ns = await h.namespace();
  const review = (_request, body) => {
    const { request, apiVersion, kind } = JSON.parse(body);
    const response = verdict(request);
    return response
      ? {
          status: 200,
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...response } }),
        }
      : { status: 503 };
  };
  const server = await listen(respondWith(review), { cert: readFileSync(certFile), key: readFileSync(keyFile) });
  const configurations = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
  const webhook = {
    name: 'gate.example.com',
    clientConfig: { url: server.url, caBundle: btoa(ca) },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': ns } },
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  await h.kube.call('POST', configurations, { metadata: { name: ns }, webhooks: [webhook] });
  try {
    await eventually(
      async () =>
        (await h.kube.request('POST', `/api/v1/namespaces/${ns}/configmaps?dryRun=All`, configMap('probe'))).status >
        299,
    );
    await work(ns);
  } finally {
    await h.kube.call('DELETE', `${configurations}/${ns}`);
    await server.close();
  }
}

test.concurrent('a webhook whose backend comes up 30 s late is retried', async () => {
  let upAt = Infinity;
  await withWebhook(
    () => Date.now() > upAt && { allowed: true },
    (ns) => {
      upAt = Date.now() + 30_000;
      return succeeds(h.resource().create({ Namespace: ns, Manifest: configMap('x') }));
    },
  );
});

test.concurrent('a denial fails without a second try', async () => {
  let reviews = 0;
  const deny = ({ name }) => {
    // Kubernetes keeps trying to put a ConfigMap of its own into the namespace.
    if (name === 'x') reviews++;
    return { allowed: false, status: { code: 500, message: 'an owner label is required' } };
  };
  await withWebhook(deny, async (ns) => {
    await fails(
      h.resource().create({ Namespace: ns, Manifest: configMap('x') }),
      /^ConfigMap\/.*\/x: admission webhook .* an owner label is required/,
    );
    expect(reviews).toBe(1);
  });
});

test.concurrent('a CRD that comes late is waited for', async () => {
  const { crd, widget } = widgets();
  const creating = h.resource().create({ Namespace: await h.namespace(), Manifest: widget('w', {}, { size: 1 }) });
  await eventually(() => h.logs('manifest').includes(`does not serve Widget in ${crd.spec.group}`));
  await h.kubectl(['create', '-f', '-'], JSON.stringify(crd));
  await succeeds(creating);
});

test.concurrent.each([
  [
    'a bad image',
    { image: 'web:sandbox-missing' },
    /pod web-\S+ .*(ImagePullBackOff|ErrImagePull).*web:sandbox-missing/,
  ],
  ['an unschedulable pod', { image: 'web:sandbox-unschedulable' }, /pod web-\S+ .*Unschedulable/],
  ['a missing ServiceAccount', { pod: { serviceAccountName: 'absent' } }, /serviceaccount "absent" not found/],
])('%s is the diagnosis at the timeout', async (_, fault, cause) => {
  const ns = await h.namespace();
  const creating = h
    .resource()
    .create({ Namespace: ns, Manifest: deployment('web', fault), Wait: true, TimeoutMinutes: 0.2 });
  const { Reason } = await fails(creating, new RegExp(`^Deployment/${ns}/web is not ready after 12s`));
  expect(Reason).toMatch(cause);
  expect(Reason).toMatch(/ Logs: \S+ \S+$/);
});

test.concurrent('a failed Job fails at once, and by default nothing else is waited for', async () => {
  const Namespace = await h.namespace();
  await fails(
    h.resource().create({ Namespace, Manifest: job('migrate', 'task:sandbox-fail') }),
    /^Job\/.*\/migrate failed.*BackoffLimitExceeded/,
  );
  await succeeds(h.resource().create({ Namespace, Manifest: deployment('web', { image: 'web:sandbox-missing' }) }));
});

test.concurrent('a Job that vanishes as it ends runs once, even when the worker dies after creating it', async () => {
  const ns = await own.namespace();
  const path = `/apis/batch/v1/namespaces/${ns}/jobs/once`;
  const isCreation = (request) => request.isWrite && request.url.pathname === path;
  const dieOnceItIsGone = async () => {
    await eventually(async () => !(await own.get(path)));
    own.lambda.kill('manifest');
  };
  const api = await own.proxyApi((request) => (isCreation(request) ? { loseReply: dieOnceItIsGone } : undefined));
  const resource = own.resource();
  await succeeds(
    resource.create({ ...api.access, Namespace: ns, Manifest: job('once', 'task:1', { ttlSecondsAfterFinished: 0 }) }),
  );
  await succeeds(own.send(resource.lastEvent));
  expect(api.requests.filter(isCreation)).toHaveLength(1);
  await succeeds(resource.delete());
});

test.concurrent("a cloud resource's ARN is returned once it is synced, and a terminal condition fails at once", async () => {
  const ns = await h.namespace();
  const { crd, widget, widgetPath } = widgets();
  await succeeds(h.resource().create({ Manifest: crd }));
  const reconciled = async (status) => {
    const name = unique('bucket');
    const answer = h.resource().create({
      Namespace: ns,
      Manifest: widget(name),
      WaitFor: [{ For: 'condition=ACK.ResourceSynced' }],
      Attributes: { Arn: { JsonPath: '{.status.ackResourceMetadata.arn}' } },
    });
    await eventually(async () => h.get(widgetPath(ns, name)));
    await h.kubectl([
      'patch',
      `widgets.${crd.spec.group}`,
      name,
      '-n',
      ns,
      '--type=merge',
      '-p',
      JSON.stringify({ status }),
    ]);
    return answer;
  };
  const synced = {
    conditions: [{ type: 'ACK.ResourceSynced', status: 'True' }],
    ackResourceMetadata: { arn: 'arn:aws:s3:::logs' },
  };
  expect((await succeeds(reconciled(synced))).Data.Arn).toBe('arn:aws:s3:::logs');
  await fails(
    reconciled({ conditions: [{ type: 'ACK.Terminal', status: 'True', message: 'BucketAlreadyExists' }] }),
    /failed.*BucketAlreadyExists/,
  );
});
