import { hash } from 'node:crypto';
import type { Command } from 'commander';
import pMap from 'p-map';
import { PutObjectCommand, s3Client } from '../../lambdas/aws/clients/s3-write.ts';
import { callAws } from '../../lambdas/aws/sdk.ts';
import { bucketName } from '../../lambdas/contract/fields.ts';
import packageJson from '../../package.json' with { type: 'json' };
import { commandScope, configuredRegion } from '../publish/aws.ts';
import { refuseOtherRegion } from '../publish/bucket-region.ts';
import { deployCommand } from '../publish/deploy-command.ts';
import { releaseFiles } from '../publish/release-files.ts';
import { print, progress } from '../terminal.ts';

// The layer is 19 MB, and some uplinks are slow.
const UPLOAD_TIMEOUT_MS = 600_000;

const EXAMPLES = `
The files go under <prefix><version>-<hash>/, so deploying with a new prefix upgrades the functions.
The bucket must exist, in the region where you deploy.

Examples:
  cfn-kube publish --bucket my-artifacts --region eu-west-1
  cfn-kube publish --bucket my-artifacts --prefix platform/cfn-kube/ --json`;

interface PublishOptions {
  bucket: string;
  prefix: string;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .requiredOption('--bucket <name>', 'the S3 bucket to upload to')
    .option('--prefix <text>', 'where in the bucket', 'cfn-kube/')
    .option('--json', 'print the bucket, prefix and keys as JSON')
    .addHelpText('after', EXAMPLES)
    .action(publish);
}

async function publish({ bucket, prefix: given, json }: PublishOptions): Promise<void> {
  if (!bucketName.safeParse(bucket).success) throw new Error(`"${bucket}" is not a bucket's name. Leave out s3://`);
  if (!/^[\w./-]*$/.test(given) || /(^|\/)\.+(\/|$)/.test(given)) {
    throw new Error('--prefix is part of a URL, so it may hold only folder names of letters, digits and . _ -');
  }
  const region = await configuredRegion();
  const scope = commandScope();
  await refuseOtherRegion(scope, bucket, region);
  const files = await releaseFiles();
  const fingerprint = hash('sha256', files.map(({ key, content }) => key + hash('sha256', content)).join());
  const prefix = [...given.split('/').filter(Boolean), `${packageJson.version}-${fingerprint.slice(0, 12)}/`].join('/');

  await pMap(
    files,
    async ({ key, content }) => {
      const url = `s3://${bucket}/${prefix}${key}`;
      const remedies = { NoSuchBucket: `Create it with: aws s3 mb s3://${bucket} --region ${region}` };
      const call = { service: 'S3', action: 's3:PutObject', resource: url, doing: `upload ${url}`, remedies };
      const put = new PutObjectCommand({ Bucket: bucket, Key: prefix + key, Body: content });
      await callAws(scope, { ...call, timeoutMs: UPLOAD_TIMEOUT_MS }, (config) => s3Client(config).send(put));
      progress(`Uploaded ${url}`);
    },
    { concurrency: 4 },
  );

  const deploy = deployCommand({ bucket, prefix, region, profile: process.env.AWS_PROFILE });
  if (json) {
    print(JSON.stringify({ bucket, prefix, region, keys: files.map(({ key }) => prefix + key), deploy }, null, 2));
    return;
  }
  progress('Set CLUSTER_NAME, VPC_ID and SUBNET_IDS (comma-separated), then deploy or upgrade the provider:');
  print(deploy);
}
