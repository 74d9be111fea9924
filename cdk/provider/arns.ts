import { Fn, Stack, Token } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

export function clusterArn(scope: IConstruct, clusterName: string): string {
  return Stack.of(scope).formatArn({ service: 'eks', resource: 'cluster', resourceName: clusterName });
}

/** The ARN of the object at an `s3://bucket/key` URL, which may be a token. */
export function objectArn(scope: IConstruct, url: string): string {
  const isOpaque = Token.isUnresolved(url) && !url.startsWith('s3://');
  const path = isOpaque ? Fn.select(1, Fn.split('s3://', url)) : url.slice('s3://'.length);
  return `arn:${Stack.of(scope).partition}:s3:::${path}`;
}
