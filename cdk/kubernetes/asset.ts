import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Stage } from 'aws-cdk-lib';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import type { Construct } from 'constructs';
import { gzipSync } from 'fflate';
import { acknowledgeWildcard } from '../acknowledge.ts';
import type { IKubeProvider } from '../provider/props.ts';
import { allow } from '../provider/provider-function.ts';

/** Publishes `content` gzipped, lets the workers read it, and returns its `s3://` URL. */
export function addAsset(
  scope: Construct,
  provider: IKubeProvider,
  extension: 'gz' | 'tgz',
  content: Uint8Array,
): string {
  // The same bytes on every machine: a new hash would update the resource for nothing.
  const packed = gzipSync(content, { mtime: 0 });
  const folder = mkdtempSync(join(Stage.of(scope)?.outdir ?? tmpdir(), 'cfn-kube-'));
  const path = join(folder, `content.${extension}`);
  writeFileSync(path, packed);
  const asset = new Asset(scope, 'Asset', { path });
  if (!asset.assetPath.startsWith(folder)) rmSync(folder, { recursive: true });

  // By extension and not by hash: IAM takes a while to honour a changed policy, and a role's policies are small.
  const readable = asset.bucket.arnForObjects(`*.${extension}`);
  provider.grantPrincipal.addToPrincipalPolicy(allow(['s3:GetObject'], [readable]));
  acknowledgeWildcard(provider, readable, 'Packed charts and manifests in the asset bucket are named by their hashes.');
  return asset.s3ObjectUrl;
}
