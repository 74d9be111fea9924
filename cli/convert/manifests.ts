import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { stringifyJson } from '../../lambdas/contract/json.ts';
import { LIMITS } from '../../lambdas/contract/limits.ts';
import type { KubeObject } from '../../lambdas/kube/object.ts';
import { objectsOfText } from '../../lambdas/kube/parsing/documents.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { adviceOn } from './advice.ts';
import type { Conversion, UrlSource } from './conversion.ts';
import { type Input, STANDARD_INPUT } from './inputs.ts';
import { lossInMapForm, textForm } from './manifest-form.ts';
import { CDK_NAMES, toCdk } from './to-cdk.ts';
import { TEMPLATE_PARAMETERS, toTemplate } from './to-template.ts';

export interface ManifestOptions {
  to: 'template' | 'cdk';
  name: string;
  namespace?: string;
  text?: boolean;
  url?: string;
  bundle?: string;
}

const TEMPLATE_BODY_BYTES = 51_200;
const TEMPLATE_BYTES = 1_000_000;
/** An event is at most 1 MB, and that of an Update carries the manifest twice. */
const INLINE_BYTES = 450_000;

/** All objects become one resource, which applies them in the right order. */
export async function convertManifests(inputs: Input[], options: ManifestOptions): Promise<Conversion> {
  const objects = objectsIn(inputs);
  const isTaken = [...TEMPLATE_PARAMETERS, ...CDK_NAMES].includes(options.name);
  const workload = { name: isTaken ? `${options.name}Objects` : options.name, namespace: options.namespace };
  const write = options.to === 'cdk' ? toCdk : toTemplate;
  const warnings = adviceOn(objects);

  if (!options.url && !options.bundle) {
    const size = Buffer.byteLength(stringifyJson(objects));
    const loss = options.to === 'cdk' || options.text || size > INLINE_BYTES ? undefined : lossInMapForm(objects);
    const text = options.text || loss ? textForm(inputs, objects) : undefined;
    const fitsEvent = (text ? Buffer.byteLength(JSON.stringify(text)) : size) <= INLINE_BYTES;
    const output = fitsEvent ? write({ ...workload, source: { objects, text } }) : '';
    if (output && (options.to === 'cdk' || Buffer.byteLength(output) <= TEMPLATE_BYTES)) {
      if (options.to === 'template') warnings.push(...adviceOnSize(output));
      return { output, warnings, notes: loss ? [`The manifest is in text form, because ${loss}.`] : [] };
    }
    warnings.push(adviceOnUrl(inputs));
  }
  const source = await urlSource(inputs, objects, options);
  return { output: write({ ...workload, source }), warnings, notes: [] };
}

export function adviceOnSize(template: string): string[] {
  const bytes = Buffer.byteLength(template);
  if (bytes <= TEMPLATE_BODY_BYTES) return [];
  const size = `The template has ${bytes.toLocaleString('en-US')} bytes, over CloudFormation's limit`;
  if (bytes > TEMPLATE_BYTES) return [`${size} of 1 MB. Move manifests to S3 and name them with Url`];
  return [`${size} of 51,200 for one sent inline. Deploy it through S3: aws cloudformation deploy --s3-bucket BUCKET`];
}

function objectsIn(inputs: Input[]): KubeObject[] {
  const objects = inputs.flatMap(({ text, name }) => objectsOfText(text, name));
  if (objects.length === 0)
    throw new Failure(`No Kubernetes object is in ${inputs.map(({ name }) => name).join(', ')}`);
  if (objects.length > LIMITS.objects) {
    throw new Failure(`${objects.length} objects are over the limit of ${LIMITS.objects}. Convert them in parts`);
  }
  if (objects.some(({ apiVersion }) => apiVersion.startsWith('kustomize.config.k8s.io/'))) {
    throw new Failure('A kustomization must be rendered first: kubectl kustomize FOLDER | cfn-kube convert -');
  }
  return objects;
}

function adviceOnUrl([first, ...others]: Input[]): string {
  const isOneFile = first && others.length === 0 && first.name !== STANDARD_INPUT;
  return (
    "The manifest is too large for CloudFormation's limits of 1 MB a template and 1 MB an event, so the output names " +
    `it with Url. ${isOneFile ? `Upload ${first.name}` : 'Run this again with --bundle FILE, upload that file'} to S3, ` +
    'let the provider read it, and give its URL when you deploy'
  );
}

async function urlSource(inputs: Input[], objects: KubeObject[], { url, bundle }: ManifestOptions): Promise<UrlSource> {
  if (!bundle) return { url };
  const text = textForm(inputs, objects);
  await writeFile(bundle, text);
  return { url, sha256: createHash('sha256').update(text).digest('hex') };
}
