// From what runs in a namespace to a template or construct that adopts it.

import { releaseOf } from '../../lambdas/helm/marks.ts';
import type { KubeClient } from '../../lambdas/kube/client/client.ts';
import { type KubeObject, keyOf, labelOf, refOf } from '../../lambdas/kube/object.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { Cleaner } from '../convert/cleaner/cleaner.ts';
import { type Conversion, identifierFrom, type Release } from '../convert/conversion.ts';
import { type OutputOptions, writeWorkload } from '../convert/write-workload.ts';
import { NamespaceReader, withoutRepeats } from './read-objects.ts';
import { type FoundRelease, liveObjectsOf, readReleases } from './releases.ts';

export interface ImportOptions extends OutputOptions {
  namespace: string;
  selector?: string;
}

interface Selection {
  objects: KubeObject[];
  releases: FoundRelease[];
  /** The keys of the objects that the user gave as `kind/name`. */
  named?: Set<string>;
}

const RELEASE_KIND = /^(releases?|helm)$/i;

/** `names` are `kind/name`, `release/name`, or a name alone for all that has it. */
export async function importNamespace(
  client: KubeClient,
  names: string[],
  options: ImportOptions,
): Promise<Conversion> {
  const { namespace, selector } = options;
  const reader = new NamespaceReader(client, namespace);
  const installed = await readReleases(reader);
  const isNamed = names.length > 0;
  const selection = isNamed ? await byNames(reader, installed, names) : await bySelector(reader, installed, selector);
  const live = new Map<string, KubeObject[]>();
  for (const release of selection.releases) live.set(release.name, await liveObjectsOf(client, release));
  const context = await reader.contextOf([selection.objects, ...live.values()].flat(), !isNamed && !selector);
  const known = [...selection.objects, ...context];
  const cleaner = new Cleaner({ ...options, known, hasBundle: Boolean(options.bundle) });

  const objects = selection.objects.flatMap((object) => {
    const release = holderOf(object, installed);
    if (!release) return cleaner.clean(object, selection.named?.has(keyOf(refOf(object)))) ?? [];
    const isCovered = selection.releases.includes(release);
    const reason = `part of ${release.label}${isCovered ? '' : `. Import that, as release/${release.name}`}`;
    return cleaner.omit(labelOf(refOf(object)), { reason, isRoutine: isCovered }) ?? [];
  });
  const releases = adoptable(selection.releases, cleaner, namespace, isNamed);
  for (const release of releases) if (cleaner.noteUnready(live.get(release.name) ?? [])) release.wait = false;
  if (objects.length + releases.length === 0) {
    const found = selection.objects.length + selection.releases.length;
    const nothing = `Nothing ${selector ? `matches ${selector}` : 'is'} in the namespace ${namespace}`;
    const message = found > 0 ? cleaner.nothingLeft().message : `${nothing}. Check its name, and --context.`;
    throw new Failure([message, ...reader.warnings()].join(' '));
  }

  cleaner.checkTaken();
  const result = await writeWorkload({ objects, releases, adopt: 'Required' }, options);
  const { warnings, notes } = cleaner.report();
  const taken = selection.releases.filter(({ name }) => releases.some((release) => release.name === name));
  const charts = releases.map(
    ({ id, name, chart, version }) =>
      `Helm does not record where the chart of ${name} lives (${chart} ${version}). Give its URL as ` +
      `${options.to === 'cdk' ? id.charAt(0).toLowerCase() + id.slice(1) : id}ChartUrl.`,
  );
  return {
    output: result.output,
    warnings: [...reader.warnings(), ...warnings, ...taken.flatMap(adviceOnHooks), ...result.warnings],
    notes: [
      ...notes,
      ...(await cleaner.store()),
      ...result.notes,
      ...charts,
      `Imported ${count(objects.length, 'object')} and ${count(releases.length, 'Helm release')}. ` +
        'Check the result with cfn-kube diff before you deploy it.',
    ],
  };
}

/** A release is selected when one of its objects is. */
async function bySelector(reader: NamespaceReader, installed: FoundRelease[], selector?: string): Promise<Selection> {
  const objects = await reader.all({ labelSelector: selector });
  const holders = new Set(objects.map((object) => holderOf(object, installed)));
  return { objects, releases: installed.filter((release) => !selector || holders.has(release)) };
}

async function byNames(reader: NamespaceReader, installed: FoundRelease[], names: string[]): Promise<Selection> {
  const objects: KubeObject[] = [];
  const releases = new Set<FoundRelease>();
  const named = new Set<string>();
  for (const given of names) {
    const [, kind, name] = /^(?:([^/]+)\/)?([^/,=\\]+)$/.exec(given) ?? [];
    if (!name) throw new Failure(`"${given}" is no name. Write kind/name, such as deploy/web or release/redis`);
    if (kind && !RELEASE_KIND.test(kind)) {
      const object = await reader.named(kind, name);
      objects.push(object);
      named.add(keyOf(refOf(object)));
      continue;
    }
    const release = installed.find((one) => one.name === name);
    const namesakes = kind ? [] : await reader.all({ fieldSelector: `metadata.name=${name}` });
    if (!release && namesakes.length === 0) {
      throw new Failure(`There is no ${kind ? '' : 'object or '}Helm release named ${name} in ${reader.namespace}`);
    }
    if (release) releases.add(release);
    objects.push(...namesakes);
  }
  return { objects: withoutRepeats(objects), releases: [...releases], named };
}

/** Hooks, and the objects of Helm before 3.2, carry no mark of their release. */
function holderOf(object: KubeObject, installed: FoundRelease[]): FoundRelease | undefined {
  const [key, marked] = [keyOf(refOf(object)), releaseOf(object)?.name];
  return installed.find(({ name, keys }) => (marked ?? name) === name && keys.has(key));
}

function adoptable(found: FoundRelease[], cleaner: Cleaner, namespace: string, isNamed: boolean): Release[] {
  const releases: Release[] = [];
  for (const { name, label, record, rendered, omission } of found) {
    const isLeftOut = omission && (omission.isFinal || !isNamed);
    const values = isLeftOut
      ? cleaner.omit(label, omission)
      : cleaner.cleanValues(label, name, record?.config ?? {}, rendered);
    if (!values) continue;
    const { name: chart = '', version = '' } = record?.chart?.metadata ?? {};
    let id = identifierFrom(name);
    while (releases.some((other) => other.id === id)) id += '2';
    releases.push({ id, name, namespace, chart, version, values });
  }
  return releases;
}

function adviceOnHooks({ label, record }: FoundRelease): string[] {
  const runs = record?.hooks?.some(({ events = [] }) => events.some((event) => event.endsWith('-upgrade')));
  return runs ? [`Adopting ${label} is an upgrade with the same chart and values, so its upgrade hooks will run`] : [];
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}
