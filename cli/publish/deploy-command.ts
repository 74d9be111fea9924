import { join } from 'node:path';
import { packageRoot } from '../package-root.ts';

interface Published {
  bucket: string;
  prefix: string;
  region: string;
  profile?: string;
}

/** `deploy` creates or updates, and keeps the values of parameters that it is not given. */
export function deployCommand({ bucket, prefix, region, profile }: Published): string {
  const lines = [
    `aws cloudformation deploy --stack-name cfn-kube --region ${quoted(region)}${profile ? ` --profile ${quoted(profile)}` : ''}`,
    `--template-file ${quoted(join(packageRoot(), 'templates/provider.yaml'))} --capabilities CAPABILITY_IAM`,
    `--parameter-overrides CodeBucket=${bucket} CodeKeyPrefix=${prefix}`,
    'ClusterName="$CLUSTER_NAME" VpcId="$VPC_ID" SubnetIds="$SUBNET_IDS"',
  ];
  return lines.join(' \\\n  ');
}

function quoted(word: string): string {
  return /^[\w./@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
