// A stack whose status is played, with a namespace of its own. Manifests, releases and patches are driven alike.
import {
  CreateSecretCommand,
  DeleteSecretCommand,
  PutSecretValueCommand,
  SecretsManagerClient,
} from '@aws-sdk/client-secrets-manager';
import { startHelmHarness } from '../../lambdas/resources/helm-release/support.ts';
import { type HarnessOptions, succeeds, unique } from '../../support/index.ts';
import { RENDERS_OBJECTS } from '../model/objects.ts';

export const OWNERS = ['manifest', 'release'];
export const WRITERS = [...OWNERS, 'patch'];
const TYPES = { manifest: 'Custom::KubeManifest', release: 'Custom::HelmRelease', patch: 'Custom::KubePatch' };
const CLUSTER_WIDE = /^(Namespace|CustomResourceDefinition|Validating.*)$/;

/** The chart renders whatever objects its values hold. */
export async function startStage(options?: HarnessOptions) {
  const h = await startHelmHarness(options);
  const publish = (files = {}) =>
    h.repository.publish({ 'templates/all.yaml': RENDERS_OBJECTS, ...files }, { name: unique('chart') });
  const Chart = publish();
  return { ...h, publish, scene: (stackOptions) => openScene(h, Chart, stackOptions) };
}

async function openScene(h, Chart, stackOptions) {
  const Namespace = await h.namespace();
  const stack = h.stack(stackOptions);

  const collectionOf = ({ apiVersion, kind, metadata }) => {
    const place = CLUSTER_WIDE.test(kind) ? '' : `/namespaces/${metadata.namespace ?? Namespace}`;
    const plural = `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
    return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${place}/${plural}`;
  };
  const pathOf = (object) => `${collectionOf(object)}/${object.metadata.name}`;
  /** Undefined also for what is being deleted. */
  const live = async (object) => {
    const found = await h.get(pathOf(object));
    return found?.metadata.deletionTimestamp ? undefined : found;
  };
  const make = (object) => h.kube.call('POST', collectionOf(object), object);

  /** A patch takes one object, and gives the live one all its fields. */
  const contentOf = {
    manifest: (objects) => ({ Manifest: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }) }),
    release: (objects) => ({ Chart, Name: 'app', ValueYaml: JSON.stringify({ objects }) }),
    patch: ([{ apiVersion: _version, kind, metadata, ...fields }]) => ({
      Name: `${kind}/${metadata.name}`,
      Patch: JSON.stringify(fields),
    }),
  };

  /** `always` are properties of every request. Without `objects`, a request's own properties say what it holds. */
  function resourceOf(type, always = {}, owner = stack) {
    const resource = owner.resource(TYPES[type]);
    const [create, update] = [resource.create.bind(resource), resource.update.bind(resource)];
    const properties = (objects, more) => ({
      ...(objects && contentOf[type](objects)),
      ...{ Namespace, StateNamespace: Namespace, ...always, ...more },
    });
    const ask = async (...call) => JSON.parse((await h.lambda.invoke('gateway', resource.planCall(...call))).payload);
    return Object.assign(resource, {
      createWith: (objects, more) => create(properties(objects, more)),
      updateTo: (objects, more) => update(properties(objects, more)),
      diffTo: (objects) => ask('diff', properties(objects, {})),
      ask,
    });
  }

  return {
    Namespace,
    stack,
    pathOf,
    live,
    make,
    resourceOf,
    uidOf: async (object) => (await live(object))?.metadata.uid,
    labelOf: ({ kind, metadata }) => [kind, ...(CLUSTER_WIDE.test(kind) ? [] : [Namespace]), metadata.name].join('/'),
    edit: (object, patch) => h.kube.call('PATCH', `${pathOf(object)}?fieldManager=kubectl-edit`, patch),
    list: async (plural, query = '') => (await h.get(`/api/v1/namespaces/${Namespace}/${plural}?${query}`)).items,

    /** A resource that the stack was created with. The object that a patch needs is made by hand. */
    async deployed(type, objects, always, more) {
      if (type === 'patch') await make({ ...objects[0], data: {}, stringData: undefined });
      const resource = resourceOf(type, always);
      await succeeds(resource.createWith(objects, more));
      stack.set('CREATE_COMPLETE');
      return resource;
    },

    /** The resource takes an Update, a sibling fails, `meanwhile` runs, and the rollback must succeed. */
    async rolledBack(resource, update, meanwhile?) {
      stack.begin();
      await succeeds(update());
      await stack.noticed();
      await meanwhile?.();
      await stack.undo(() => succeeds(resource.rollback()));
    },

    async deleted(...resources) {
      stack.set('DELETE_IN_PROGRESS');
      for (const resource of resources) await succeeds(resource.delete());
      stack.set('DELETE_COMPLETE');
      await stack.idle();
    },
  };
}

export async function storeSecret({ aws }, SecretString) {
  const client = new SecretsManagerClient(aws.clientConfig);
  const { Name: SecretId } = await client.send(new CreateSecretCommand({ Name: unique('password'), SecretString }));
  return {
    reference: `{{cfn-kube:secretsmanager:${SecretId}}}`,
    rotate: (SecretString) => client.send(new PutSecretValueCommand({ SecretId, SecretString })),
    remove: () => client.send(new DeleteSecretCommand({ SecretId, ForceDeleteWithoutRecovery: true })),
  };
}
