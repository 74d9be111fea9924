import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, type Stack } from 'aws-cdk-lib';
import { stringify } from 'yaml';
import { EndpointsStack } from './endpoints-stack.ts';
import { ProviderStack } from './provider-stack.ts';
import { QuickStartStack } from './quickstart-stack.ts';
import { WorkloadStack } from './workload-stack.ts';

const HEADER = '# Generated from cdk/templates by "npm run generate". Do not edit.\n';

export function addPlainStacks(app: App): Stack[] {
  return [ProviderStack, QuickStartStack, WorkloadStack, EndpointsStack].map((Plain) => new Plain(app));
}

/** The text of each generated file in templates/, by its name. */
export function generatedTemplates(): Record<string, string> {
  const outdir = mkdtempSync(join(tmpdir(), 'cfn-kube-templates-'));
  try {
    const app = new App({ outdir });
    addPlainStacks(app);
    return Object.fromEntries(app.synth().stacks.map(({ id, template }) => [`${id}.yaml`, toYaml(template)]));
  } finally {
    rmSync(outdir, { recursive: true });
  }
}

function toYaml({ Description, Parameters, Rules, Conditions, ...rest }: Record<string, unknown>): string {
  const template = { AWSTemplateFormatVersion: '2010-09-09', Description, Parameters, Rules, Conditions, ...rest };
  // CloudFormation reads YAML 1.1, and has no aliases.
  return (
    HEADER + stringify(template, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0, blockQuote: false })
  );
}
