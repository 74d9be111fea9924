import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import type { FunctionRole } from '../../lambdas/contract/routing.ts';
import type { CodeLocation } from './props.ts';

export type FunctionName = 'gateway' | FunctionRole;

export function functionCode(name: FunctionName, location: CodeLocation | undefined): lambda.Code {
  return location ? published(location, `functions/${name}.zip`) : packaged(`lambdas/${name}`);
}

export function helmLayerCode(location: CodeLocation | undefined): lambda.Code {
  return location ? published(location, 'layers/helm.zip') : packaged('layers/helm.zip');
}

function published({ bucket, prefix }: CodeLocation, key: string): lambda.Code {
  return lambda.Code.fromBucket(bucket, `${prefix}${key}`);
}

function packaged(file: string): lambda.Code {
  // This file runs from cdk/provider in a checkout, and from dist/cdk once bundled.
  const parent = dirname(import.meta.dirname);
  const path = join(basename(parent) === 'dist' ? parent : join(parent, '..', 'dist'), file);
  if (!existsSync(path)) throw new Error(`${path} is missing. Run "npm run build" in the cfn-kube checkout`);
  return lambda.Code.fromAsset(path);
}
