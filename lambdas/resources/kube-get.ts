import { hash } from 'node:crypto';
import { type KubeGetProperties, kubeGet } from '../contract/kube-get.ts';
import { UNKNOWN_VALUE } from '../contract/plan.ts';
import type { KubeClient } from '../kube/client/client.ts';
import { groupKind, labelOf, type ObjectRef } from '../kube/object.ts';
import { compileShellJsonPath } from '../kube/parsing/jsonpath/compile.ts';
import { NotYet } from '../runtime/clock.ts';
import { Failure } from '../runtime/errors.ts';
import { type Applied, defineResource } from '../runtime/resource.ts';
import { withCluster } from './cluster-access.ts';
import { findRef, requireRef } from './named-object.ts';

const LONGEST_REF_BYTES = 1000;

export const kubeGetResource = defineResource({
  contract: kubeGet,

  async apply(step) {
    const { properties } = step;
    const read = readerFor(properties);
    return withCluster(step, properties, async (client) => {
      const ref = await requireRef(client, properties, properties.Timeout && Infinity);
      return step.clock.until(async () => {
        const result = await read(client, ref);
        if (result instanceof NotYet && properties.Timeout === 0)
          throw new Failure(`${result.subject}${await result.explain()}`);
        return result;
      });
    });
  },

  /** It wrote nothing, so it needs no cluster. */
  async remove() {},

  async plan(step) {
    const { properties, request } = step;
    const unknown = { changes: [], attributes: {} };
    if (request.RequestType === 'Delete' || JSON.stringify(properties).includes(UNKNOWN_VALUE)) return unknown;
    const read = readerFor(properties);
    return withCluster(step, properties, async (client) => {
      const ref = await findRef(client, properties);
      const result = ref && (await read(client, ref));
      if (!result || result instanceof NotYet) return unknown;
      const attributes = result.noEcho
        ? {}
        : { ...result.attributes, ...Object.fromEntries(result.spareAttributes ?? []) };
      return { changes: [], physicalId: result.physicalId, attributes };
    });
  },
});

/** Compiles the path first, so that a bad one fails before any wait. */
function readerFor({
  Name,
  JsonPath,
  ResponseKey,
}: KubeGetProperties): (client: KubeClient, ref: ObjectRef) => Promise<Applied | NotYet> {
  const path = compileShellJsonPath(JsonPath);
  // The Quick Start passed Name through a shell-like split, so its templates add quotes.
  const labelSelector = /\s(?:-l|--selector)[ =]\s*(['"]?)(.*)\1$/.exec(Name)?.[2];
  return async (client, ref) => {
    const object = ref.name
      ? await client.get(ref)
      : { apiVersion: 'v1', kind: 'List', items: await client.list(ref, { labelSelector }) };
    if (!object)
      return new NotYet(`${labelOf(ref)} does not exist`, () => '. Check Name and Namespace, or raise Timeout');
    const value = path.hasValue(object) ? path.print(object) : '';
    if (!value)
      return new NotYet(`${labelOf(ref)} has no value at ${JsonPath}`, () => '. Check JsonPath, or raise Timeout');

    const asked = ResponseKey ? { [ResponseKey]: value } : {};
    if (groupKind(ref) === 'Secret') {
      client.scope.redactor.add(value);
      return {
        physicalId: ref.name ? await client.pathOf(ref) : labelOf(ref),
        attributes: { ...asked, Value: value },
        noEcho: true,
      };
    }
    const physicalId = Buffer.byteLength(value) > LONGEST_REF_BYTES ? `MD5-${hash('md5', value)}` : value;
    // A value too large for the response still has its Ref, as in the Quick Start.
    return { physicalId, attributes: asked, spareAttributes: [['Value', value]] };
  };
}
