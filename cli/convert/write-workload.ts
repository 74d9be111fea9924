// Shares objects out between resources, and picks for each the form that fits CloudFormation's limits.
import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { stringifyJson } from '../../lambdas/contract/json.ts';
import { LIMITS } from '../../lambdas/contract/limits.ts';
import type { KubeObject } from '../../lambdas/kube/object.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import type { Cleaned } from './cleaner/cleaner.ts';
import type { CredentialOptions } from './cleaner/credentials.ts';
import {
  type Conversion,
  type InlineSource,
  identifierFrom,
  type Manifest,
  type UrlSource,
  type Workload,
} from './conversion.ts';
import { lossInMapForm, textForm } from './manifest-form.ts';
import { CDK_NAMES, toCdk } from './to-cdk.ts';
import { PYTHON_NAMES, toPython } from './to-python.ts';
import { TEMPLATE_PARAMETERS, toTemplate } from './to-template.ts';

export interface OutputOptions extends CredentialOptions {
  to: keyof typeof WRITERS;
  name: string;
  text?: boolean;
  url?: string;
  bundle?: string;
}

export interface Content extends Pick<Workload, 'namespace' | 'adopt' | 'releases'> {
  objects: Cleaned[];
  /** The texts that the objects were read from, if they are still just as written. */
  texts?: string[];
  /** The one file that holds them, if there is one. */
  file?: string;
}

export const WRITERS = { template: toTemplate, cdk: toCdk, python: toPython };

const TEMPLATE_BODY_BYTES = 51_200;
const TEMPLATE_BYTES = 1_000_000;
/** An event is at most 1 MB, and that of an Update carries the manifest twice. */
const INLINE_BYTES = 450_000;

export async function writeWorkload(content: Content, options: OutputOptions): Promise<Conversion> {
  const { objects, texts, file, ...rest } = content;
  if (objects.length > LIMITS.objects) {
    throw new Failure(`${objects.length} objects are over the limit of ${LIMITS.objects}. Take them in parts`);
  }
  const releaseIds = rest.releases.flatMap(({ id }) => ['Release', 'ChartUrl'].map((suffix) => id + suffix));
  const isTaken = [...TEMPLATE_PARAMETERS, ...CDK_NAMES, ...PYTHON_NAMES, ...releaseIds].includes(options.name);
  const name = isTaken ? `${options.name}Objects` : options.name;
  const [warnings, notes]: [string[], string[]] = [[], []];
  const those = (test: (cleaned: Cleaned) => unknown): KubeObject[] => objects.filter(test).map(({ object }) => object);
  const unready = new Set(those(({ isUnready }) => isUnready));
  const waitOf = (part: KubeObject[]): false | undefined => (part.some((one) => unready.has(one)) ? false : undefined);
  const inline = (suffix: string, part: KubeObject[], ignoreFields?: string[]): Manifest[] =>
    part.length > 0
      ? [{ suffix, source: inlineSource(part, texts, options, notes), ignoreFields, wait: waitOf(part) }]
      : [];
  const write = (manifests: Manifest[]): string => {
    // IgnoreFields holds for every object of a resource, so these need one of their own.
    const autoscaled = inline(
      'Autoscaled',
      those(({ isAutoscaled, leftOut }) => isAutoscaled && !leftOut?.length),
      ['/spec/replicas'],
    );
    const partial: Manifest[] = [];
    for (const { object, isAutoscaled, leftOut = [] } of objects.filter(({ leftOut }) => leftOut?.length)) {
      let suffix = `Partial${identifierFrom(object.metadata.name ?? '')}`;
      while (partial.some((other) => other.suffix === suffix)) suffix += '2';
      partial.push(...inline(suffix, [object], [...(isAutoscaled ? ['/spec/replicas'] : []), ...leftOut]));
    }
    const all = [...manifests, ...autoscaled, ...partial];
    return WRITERS[options.to]({ ...rest, name, manifests: all });
  };
  const finish = (output: string): Conversion => ({
    output,
    warnings: [...warnings, ...(options.to === 'template' ? adviceOnSize(output) : [])],
    notes: [...new Set(notes)],
  });

  if (!options.url && !options.bundle) {
    const manifests = inline('', those(isWhole));
    const output = manifests.every(fitsEvent) ? write(manifests) : '';
    if (output && (options.to !== 'template' || Buffer.byteLength(output) <= TEMPLATE_BYTES)) return finish(output);
    notes.length = 0;
    warnings.push(adviceOnUrl(file));
  } else if (!texts && !options.bundle) {
    throw new Failure('--url needs --bundle FILE here, so that there is a file with the cleaned objects to upload');
  }
  // No reference is resolved in a download.
  const remote = those((one) => isWhole(one) && !one.hasReferences);
  const local = inline(
    'WithCredentials',
    those((one) => isWhole(one) && one.hasReferences),
  );
  if (remote.length === 0) return finish(write(local));
  return finish(
    write([{ suffix: '', source: await urlSource(remote, texts, options), wait: waitOf(remote) }, ...local]),
  );
}

/** It needs no IgnoreFields. */
function isWhole({ isAutoscaled, leftOut = [] }: Cleaned): boolean {
  return !isAutoscaled && leftOut.length === 0;
}

export function adviceOnSize(template: string): string[] {
  const bytes = Buffer.byteLength(template);
  if (bytes <= TEMPLATE_BODY_BYTES) return [];
  const size = `The template has ${bytes.toLocaleString('en-US')} bytes, over CloudFormation's limit`;
  if (bytes > TEMPLATE_BYTES) return [`${size} of 1 MB. Move manifests to S3 and name them with Url`];
  return [`${size} of 51,200 for one sent inline. Deploy it through S3: aws cloudformation deploy --s3-bucket BUCKET`];
}

function inlineSource(
  objects: KubeObject[],
  texts: string[] | undefined,
  options: OutputOptions,
  notes: string[],
): InlineSource {
  const isTooLarge = Buffer.byteLength(stringifyJson(objects)) > INLINE_BYTES;
  const loss = options.to !== 'template' || options.text || isTooLarge ? undefined : lossInMapForm(objects);
  if (loss) notes.push(`The manifest is in text form, because ${loss}.`);
  return { objects, text: options.text || loss ? textForm(objects, texts) : undefined };
}

function fitsEvent({ source }: Manifest): boolean {
  return !('objects' in source) || Buffer.byteLength(stringifyJson(source.text ?? source.objects)) <= INLINE_BYTES;
}

function adviceOnUrl(file: string | undefined): string {
  return (
    "The manifest is too large for CloudFormation's limits of 1 MB a template and 1 MB an event, so the output names " +
    `it with Url. ${file ? `Upload ${file}` : 'Run this again with --bundle FILE, upload that file'} to S3, ` +
    'let the provider read it, and give its URL when you deploy'
  );
}

async function urlSource(
  objects: KubeObject[],
  texts: string[] | undefined,
  { url, bundle }: OutputOptions,
): Promise<UrlSource> {
  if (!bundle) return { url };
  const text = textForm(objects, texts);
  await writeFile(bundle, text);
  return { url, sha256: createHash('sha256').update(text).digest('hex') };
}
