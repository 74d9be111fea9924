// A custom kind whose CRD gains and loses versions.
import { CRDS, widgetCrd } from '../../lambdas/kube/support/crds.ts';
import { eventually } from '../../support/index.ts';

const TEXT = { type: 'string' };

/** `fields` are, by version, those that it has besides `size` and `colour`. */
export function widgetKind(fields = {}) {
  const base = widgetCrd();
  const { group } = base.spec;
  const version = (name, index) => {
    const spec = { type: 'object', properties: { size: TEXT, colour: TEXT, ...fields[name] } };
    const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
    return { name, served: true, storage: index === 0, schema };
  };
  return {
    group,
    /** The first version is the stored one. */
    crd: (...versions) => ({ ...base, spec: { ...base.spec, versions: versions.map(version) } }),
    widget: (version, spec, name = 'x') => ({
      apiVersion: `${group}/${version}`,
      kind: 'Widget',
      metadata: { name },
      spec,
    }),
  };
}

/** As an operator's own installer would. It resolves once the server goes by this CRD. */
export async function install(h, crd) {
  const { group, versions } = crd.spec;
  await h.kubectl(['apply', '--filename', '-'], JSON.stringify(crd));
  const wanted = versions.map(({ name }) => name).sort();
  await eventually(async () => {
    const served = (await h.get(`/apis/${group}`)).versions.map(({ version }) => version);
    return served.sort().join() === wanted.join() && h.get(`/apis/${group}/${wanted[0]}/widgets`);
  });
}

export async function uninstall(h, { metadata, spec }) {
  await h.kube.call('DELETE', `${CRDS}/${metadata.name}`);
  await eventually(async () => !(await h.get(`/apis/${spec.group}`)));
}
