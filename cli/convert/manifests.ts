import type { KubeObject } from '../../lambdas/kube/object.ts';
import { objectsOfText } from '../../lambdas/kube/parsing/documents.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { adviceOn } from './advice.ts';
import { Cleaner, isExported } from './cleaner/cleaner.ts';
import type { Conversion } from './conversion.ts';
import { type Input, STANDARD_INPUT } from './inputs.ts';
import { type Content, type OutputOptions, writeWorkload } from './write-workload.ts';

export type ManifestOptions = OutputOptions & { namespace?: string };

const ADOPTS = 'These objects come from a cluster, so Adopt takes over those that exist.';

/** Objects that a person wrote stay as they are. Those that `kubectl get` printed are cleaned. */
export async function convertManifests(inputs: Input[], options: ManifestOptions): Promise<Conversion> {
  const given = objectsIn(inputs);
  const written = given.filter((object) => !isExported(object));
  const cleaner = new Cleaner({ ...options, known: given, hasBundle: Boolean(options.bundle) });
  const objects = given.flatMap((object) => (isExported(object) ? (cleaner.clean(object) ?? []) : { object }));
  if (objects.length === 0) throw cleaner.nothingLeft();
  cleaner.checkTaken();

  const isAsWritten = written.length === given.length;
  const [first, ...others] = inputs;
  const isOneFile = others.length === 0 && first?.name !== STANDARD_INPUT && !first?.isRendered;
  const origin: Partial<Content> = isAsWritten
    ? { texts: inputs.map(({ text }) => text), file: isOneFile ? first?.name : undefined }
    : { adopt: true };
  const result = await writeWorkload({ objects, releases: [], namespace: options.namespace, ...origin }, options);
  const { warnings, notes } = cleaner.report();
  return {
    output: result.output,
    warnings: [...adviceOn(written), ...warnings, ...result.warnings],
    notes: [...notes, ...(await cleaner.store()), ...result.notes, ...(isAsWritten ? [] : [ADOPTS])],
  };
}

function objectsIn(inputs: Input[]): KubeObject[] {
  const objects = inputs.flatMap(({ text, name }) => objectsOfText(text, name));
  if (objects.length === 0)
    throw new Failure(`No Kubernetes object is in ${inputs.map(({ name }) => name).join(', ')}`);
  if (objects.some(({ apiVersion }) => apiVersion.startsWith('kustomize.config.k8s.io/'))) {
    throw new Failure('A kustomization is no object. Name its folder, and it is rendered: cfn-kube convert FOLDER');
  }
  return objects;
}
