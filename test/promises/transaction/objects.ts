// Small objects for the tests of this folder.
import { configMap, deployment, job } from '../../lambdas/resources/kube-manifest/objects.ts';

export { deployment, job, volumeClaim, widgets } from '../../lambdas/resources/kube-manifest/objects.ts';

export const settings = (value, name = 'settings') => configMap(name, { value });

export const login = (password, name = 'login') => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData: { password },
});
export const passwordIn = (secret) => secret && atob(secret.data.password);

export const BALANCER = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'web' },
  spec: { type: 'LoadBalancer', selector: { app: 'web' }, ports: [{ port: 80 }] },
};

/** It fails a request after everything has been written. */
export const FAILING_JOB = job('broken', 'sandbox-fail');

/** Its volume claim is `data-database-0`. */
export const DATABASE = {
  ...deployment('database'),
  kind: 'StatefulSet',
  spec: {
    ...deployment('database').spec,
    volumeClaimTemplates: [
      {
        metadata: { name: 'data' },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
      },
    ],
  },
};
